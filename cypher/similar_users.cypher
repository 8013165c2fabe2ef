// The users most like a user: their links or, if the model has none between users, the cosine of
// their ratings' weights, which reads much of the graph.
//
// Parameters  $model, $user
// Request     n
// Columns     user, score
WITH {n: 10} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (start:User {userId: $user}) USING INDEX SEEK start:User(userId)
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarUsers IS NOT NULL
CALL (request, model, part, start) {
  UNWIND CASE WHEN part IS NOT NULL THEN 1 END AS once
  MATCH (start)-[link:SIMILAR]->(other) WHERE link.graphcfPart = part.id
  RETURN other, link.weight AS score
UNION ALL
  UNWIND CASE WHEN part IS NULL THEN start END AS rater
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
  WITH collect([item, weight]) AS shared, sum(weight ^ 2) AS squares
  UNWIND [pair IN shared WHERE pair[1] > 0] AS pair
  WITH pair[0] AS item, pair[1] / sqrt(squares) AS unit
  CALL (request, model, item) {
    MATCH (rater:User)-[r:RATED]->(item)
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
    RETURN rater, weight
  }
  WITH rater, sum(unit * weight) AS product WHERE product > 0 AND rater <> start
  CALL (request, model, rater) {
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
    RETURN sqrt(sum(weight ^ 2)) AS norm
  }
  RETURN rater AS other, product / norm AS score
}
WITH request, other.userId AS id, score
// <best> The first n: by score to nine digits, then by id.
WITH request, {id: id, score: score} AS entry ORDER BY floor(score * 1e9 + 0.5) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..request.n] AS entry
// </best>
RETURN entry.id AS user, entry.score AS score
