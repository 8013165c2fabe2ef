// A user's ratings as the model counts them, highest first.
//
// Parameters  $model, $user
// Columns     item, title, rating
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
CALL (model) {
  MATCH (rater:User {userId: $user})-[r:RATED]->(item:Item)
  // <rating> Of parallel ratings the latest counts, else the highest. Counts and events add up.
  WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
  WHERE NOT isNaN(value)
  WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
       max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
  WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
  WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
       CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
            WHEN latest <= model.disliked THEN 0.0
            ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
  // </rating>
  RETURN item, rating
}
RETURN item.itemId AS item, item.title AS title, rating ORDER BY rating DESC, item
