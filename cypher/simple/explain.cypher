// The paths that make up the score of $item for $user under $model.
// This is for the default model on ratings with no times, and fails on another.
// `graphcf neo4j cypher explain --model NAME --short` prints the one for your model.
MATCH (served:GraphcfModel {name: $model})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation})
WHERE CASE WHEN model.profile = 'item links, ratings'
             OR model.id <> served.generation THEN true
      ELSE date('print this query again for the model ' + served.name) IS NULL END  // an error
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
CALL (served, model, user) {  // One weighted edge for each of the user's items.
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    AND NOT item.itemId IN coalesce(served.ignored, [])
  WITH item, toFloat(r.rating) AS rating, r.timestamp AS time WHERE NOT isNaN(rating)
  WITH item, max([time IS NOT NULL, time, rating]) AS latest
  WITH item, (latest[2] - model.disliked) / (model.top - model.disliked) AS weight
  RETURN collect(item {item, weight}) AS history, collect(item) AS seen
}
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (*) {
  // you -> item -> link -> target
  UNWIND history AS own WITH own, own.item AS via
  MATCH (via)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(via)-[link]->(target)
  WITH link, own.weight * link.weight AS term,
       own.rating AS rating, collect(path)[0] AS path
  RETURN path, term, rating
}
WITH path, rating, part.weight * term AS contribution WHERE contribution <> 0
RETURN path, contribution ORDER BY contribution DESC LIMIT 10
