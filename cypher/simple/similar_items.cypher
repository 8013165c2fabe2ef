// The items that $model links most strongly to $item.
// It serves the default, and any other model of item links, on any data.
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN served.signature = 'item links' THEN true
  ELSE date('print this query again for ' + coalesce(served.model, $model)) IS NULL END
MATCH (start:Item {itemId: $item}) USING INDEX SEEK start:Item(itemId)
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarItems IS NOT NULL
CALL (served, model, part, start) {
  WITH * WHERE coalesce(part.similarItems, 'cosine') = 'outgoing'
  MATCH (start)-[link:SIMILAR]->(other)
  WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN other AS item, link.weight AS score
UNION ALL
  WITH * WHERE coalesce(part.similarItems, 'cosine') = 'incoming'
  MATCH (start)<-[link:SIMILAR]-(other)
  WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN other AS item, link.weight AS score
}
WITH * WHERE NOT item.itemId IN served.hidden + served.ignored
RETURN item.itemId AS item, item.title AS title, score
ORDER BY score * 8388609 - (score * 8388609 - score) DESC, item LIMIT 10
