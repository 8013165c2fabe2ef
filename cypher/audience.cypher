// The users for whom an item scores highest, of those who have not rated it.
//
// Parameters  $model, $item
// Request     n. For a walk also walked: the [part, id, score] rows of walk.cypher `to` the item
// Columns     user, score
WITH {n: 10} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
CALL (request, model, target) {
  MATCH (rater:User)-[r:RATED]->(target)
  WITH rater, target AS item, r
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
  RETURN collect(rater) AS raters, collect([rater, weight]) AS ratings
}

// The paths of recommend.cypher, followed backwards.
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (request, model, target, ratings, part) {
  CALL (target, part) {
    UNWIND CASE part.shape WHEN 'item links' THEN 1 END AS once
    MATCH (item)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    RETURN item, link.weight AS strength
  UNION ALL
    // Factors join every item to the target, so this reads every rating.
    UNWIND CASE part.shape WHEN 'factors' THEN 1 END AS once
    MATCH (part)-[to:FITTED]->(target) MATCH (part)-[from:FITTED]->(item)
    WITH item, from.inward AS inward, to.outward AS outward
    RETURN item, reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f]) AS strength
  }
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
  RETURN rater AS user, sum(weight * strength) AS amount
UNION ALL
  UNWIND CASE part.shape WHEN 'user links' THEN ratings END AS theirs
  WITH theirs[0] AS rater, theirs[1] AS weight
  MATCH (user)-[link:SIMILAR]->(rater) WHERE link.graphcfPart = part.id
  RETURN user, sum(weight * link.weight) AS amount
UNION ALL
  UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
  MATCH (user:User {userId: walked[1]}) USING INDEX SEEK user:User(userId)
  RETURN user, walked[2] AS amount
UNION ALL
  UNWIND CASE part.shape WHEN 'popularity' THEN 1 END AS once
  MATCH (part)-[fitted:FITTED]->(target)
  MATCH (user:User) USING INDEX user:User(userId)
  WHERE user.userId IS NOT NULL AND EXISTS { (user)-[:RATED]->(:Item) }
  RETURN user, fitted.popularity AS amount
}
WITH request, user, part, amount WHERE NOT user IN raters
WITH request, user.userId AS id, sum(part.weight * amount) AS score
WHERE floor(score * 1e9 + 0.5) > 0
// <best> The first n: by score to nine digits, then by id.
WITH request, {id: id, score: score} AS entry ORDER BY floor(score * 1e9 + 0.5) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..request.n] AS entry
// </best>
RETURN entry.id AS user, entry.score AS score
