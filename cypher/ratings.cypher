// A user's ratings as the model counts them, highest first.
//
// Parameters  $model, $user
// Request     optional: context: {name: text}
// Columns     item, title, rating
WITH {} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
CALL (request, model) {
  MATCH (rater:User {userId: $user}) USING INDEX SEEK rater:User(userId)
  MATCH (rater)-[r:RATED]->(item:Item)
  // <rating> Of parallel ratings the latest counts, else the highest; those of several contexts
  // are averaged. Counts and events add up. With a half-life, the weight fades with age.
  WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value,
       all(name IN coalesce(keys(request.context), []) WHERE toString(r[name]) = request.context[name]) AS fits
  WHERE NOT isNaN(value) AND coalesce(fits, true)
  WITH rater, item, fits, [name IN model.contexts | r[name]] AS context, max(r.timestamp) AS time,
       sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
       max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
  WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
  WITH rater, item, sum(total) AS total, max(time) AS time,
       coalesce(avg(CASE WHEN fits THEN latest END), avg(latest)) AS level
  WITH rater, item, total, level, CASE WHEN model.halfLife IS NULL THEN null
       WHEN time IS :: INTEGER | FLOAT THEN model.now - time / model.ticks
       ELSE model.now - datetime(toString(time)).epochMillis / 1e3 END AS age
  WITH rater, item, age, CASE WHEN model.top IS NULL THEN total ELSE level END AS rating,
       CASE WHEN age > 0 THEN 0.5 ^ (age / model.halfLife) ELSE 1.0 END *
       CASE WHEN model.top IS NULL THEN log(1 + total) / log(2) WHEN level <= model.disliked THEN 0.0
            ELSE (level - model.disliked) / (model.top - model.disliked) END AS weight
  // </rating>
  RETURN item, rating
}
RETURN item.itemId AS item, item.title AS title, rating ORDER BY rating DESC, item
