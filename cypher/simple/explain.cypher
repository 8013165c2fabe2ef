// The paths that make up the score of $item for $user under $model.
// It serves the default model on ratings with no times, and gives no rows for another.
// `graphcf neo4j cypher explain --model NAME --short` prints the one for your model.
MATCH (served:GraphcfModel {name: $model})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation, profile: 'item links, ratings'})
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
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
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (*) {
  // you -> item -> link -> target
  UNWIND history AS own WITH own, own.item AS via
  MATCH (via)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  MATCH path = (user)-[:RATED]->(via)-[link]->(target)
  WITH link, own.weight * link.weight AS term,
       own.rating AS rating, collect(path)[0] AS path
  RETURN path, term, rating
}
WITH path, rating, part.weight * term AS contribution WHERE contribution <> 0
RETURN path, contribution ORDER BY contribution DESC LIMIT 10
