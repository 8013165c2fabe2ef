// The best items for $user under $model, each with its leading reasons.
// It serves the default model on ratings with no times, and gives no rows for another.
// `graphcf neo4j cypher recommend --model NAME --short` prints the one for your model.
MATCH (served:GraphcfModel {name: $model})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation, profile: 'item links, ratings'})-[:HAS_PART]->(part)
CALL (served, model, user) {  // Fold the user's events into one weighted edge for each item.
  MATCH (user)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
  WITH item, r, toFloat(r.rating) AS rating, r.timestamp AS time,
       CASE WHEN toFloat(r.rating) IS NULL THEN model[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
       coalesce(r.countsAs, CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount))
  WITH item, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
       max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most WHERE type = 0 OR total > 0 OR most = 0
  WITH item, null AS time, max(coalesce(model.owned[type], true)) AS has, max(rating) AS rating,
       sum(total * coalesce(model.worths[type], 1)) AS worth
  WITH *, CASE WHEN item.itemId IN served.ignored OR rating <= model.disliked THEN 0.0
               WHEN rating IS NOT NULL THEN (rating - model.disliked) / (model.top - model.disliked)
               WHEN worth > 1 THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  RETURN collect(item {item, weight}) AS history, collect(CASE WHEN has THEN item END) AS seen
}
CALL (*) {  // you -> item -> link -> item
  UNWIND history AS own WITH own.item AS via, own.weight AS weight, model.updating AS updating WHERE weight > 0
  MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: via.itemId}]->(item)
  USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
  WHERE link.weight IS NOT NULL AND (updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN item, sum(weight * link.weight) AS score, collect([weight * link.weight, via, link]) AS evidence
}
WITH * WHERE score > 0
  AND NOT item IN seen AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
ORDER BY score * 8388609 - (score * 8388609 - score) DESC, item.itemId LIMIT 10
RETURN item.itemId AS item, item.title AS title, score, COLLECT {  // the leading reasons
  UNWIND evidence AS path WITH path[1] AS via, path[0] AS contribution ORDER BY contribution DESC, via.itemId LIMIT 5
  RETURN {node: ['item', via.itemId], title: via.title, contribution: contribution}
} AS because
