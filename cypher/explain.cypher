// Why an item scores as it does for a user, as real paths that Neo4j Browser draws.
//
// Parameters  $model, $user, $item
// Request     n: how many paths, the strongest first; null for all. Optional: context: {name: text}
// Columns     path, contribution, rating. All the contributions add up to the item's score,
//             less its baseline.
WITH {n: 10} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (model, part, user, target) {
  UNWIND CASE part.shape WHEN 'item links' THEN 1 END AS once
  MATCH path = (user)-[:RATED]->(item)-[link:SIMILAR {graphcfPart: part.id}]->(target)
  RETURN user AS rater, item, link, collect(path)[0] AS path
UNION ALL
  UNWIND CASE part.shape WHEN 'user links' THEN 1 END AS once
  MATCH path = (user)-[link:SIMILAR {graphcfPart: part.id}]->(rater)-[:RATED]->(target)
  RETURN rater, target AS item, link, collect(path)[0] AS path
UNION ALL
  // The part's node stands for the taste. An item's path to itself ends there.
  UNWIND CASE part.shape WHEN 'factors' THEN 1 END AS once
  MATCH (part)-[to:FITTED]->(target) MATCH (user)-[:RATED]->(item)<-[from:FITTED]-(part)
  WITH DISTINCT item, from.inward AS inward, to.outward AS outward,
       CASE item WHEN target THEN part ELSE target END AS last
  WITH item, last, {weight:
       reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f])} AS link
  MATCH path = (user)-[:RATED]->(item)<-[:FITTED]-(part)-[:FITTED*0..1]->(last)
  RETURN user AS rater, item, link, collect(path)[0] AS path
}
CALL (request, model, rater, item) {
  MATCH (rater)-[r:RATED]->(item)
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
  RETURN rating, weight
}
WITH request, path, rating, part.weight * weight * link.weight AS contribution
WHERE contribution <> 0
WITH request, {path: path, contribution: contribution, rating: rating} AS term
ORDER BY term.contribution DESC
WITH request, collect(term) AS terms
UNWIND terms[..coalesce(request.n, size(terms))] AS term
RETURN term.path AS path, term.contribution AS contribution, term.rating AS rating
