// The items that $model links most strongly to $item.
// This is for the default model on ratings with no times, and fails on another.
// `graphcf neo4j cypher similar_items --model NAME --short` prints the one for your model.
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
WHERE CASE WHEN model.profile = 'item links, ratings'
             OR model.id <> served.generation THEN true
      ELSE date('print this query again for the model ' + served.name) IS NULL END  // an error
MATCH (start:Item {itemId: $item}) USING INDEX SEEK start:Item(itemId)
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarItems IS NOT NULL
CALL (served, model, part, start) {
  WITH * WHERE coalesce(part.similarItems, 'cosine') = 'outgoing'
  MATCH (start)-[link:SIMILAR]->(other)
  WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN other AS item, link.weight AS score
}
WITH * WHERE NOT item.itemId IN served.hidden + served.ignored
RETURN item.itemId AS item, item.title AS title, score
ORDER BY score DESC, item LIMIT 10
