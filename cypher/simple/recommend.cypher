// The best items for $user under $model, each with its leading reasons.
// This is for the default model on ratings with no times, and fails on another.
// `graphcf neo4j cypher recommend --model NAME --short` prints the one for your model.
// This query reads only ratings, since the model's data had no other events.
MATCH (served:GraphcfModel {name: $model})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation})-[:HAS_PART]->(part)
WHERE CASE WHEN model.profile = 'item links, ratings'
             OR model.id <> served.generation THEN true
      ELSE date('print this query again for the model ' + served.name) IS NULL END  // an error
CALL (served, model, user) {  // One weighted edge for each of the user's items.
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    AND NOT item.itemId IN coalesce(served.ignored, [])
  WITH item, toFloat(r.rating) AS rating, r.timestamp AS time WHERE NOT isNaN(rating)
  WITH item, max([time IS NOT NULL, time, rating]) AS latest
  WITH item, (latest[2] - model.disliked) / (model.top - model.disliked) AS weight
  RETURN collect(item {item, weight}) AS history, collect(item) AS seen
}
CALL (*) {  // you -> item -> link -> item
  UNWIND history AS own
  WITH own.item AS via, own.weight AS weight, model.updating AS updating WHERE weight > 0
  MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: via.itemId}]->(item)
  USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
  WHERE link.weight IS NOT NULL AND (updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN item, sum(weight * link.weight) AS score,
         collect([weight * link.weight, via, link]) AS evidence
}
WITH * WHERE score > 0 AND NOT item IN seen AND NOT item.itemId IN served.hidden + served.ignored
ORDER BY round(log(score), 9) DESC, item.itemId LIMIT 10  // to nine digits, then by id
RETURN item.itemId AS item, item.title AS title, score, COLLECT {  // the leading reasons
  UNWIND evidence AS path WITH path[1] AS via, path[0] AS contribution
  ORDER BY contribution DESC, via.itemId LIMIT 5
  RETURN {node: ['item', via.itemId], title: via.title, contribution: contribution}
} AS because
