// The items most like an item: by its links or its factors or, if the model has neither, by the
// cosine of their raters' weights, which reads much of the graph.
//
// Parameters  $model, $item
// Request     n. Optional: where and among, as in recommend.cypher. For a walk also walked: the
//             [part, id, score] rows of walk.cypher `from` the item
// Columns     item, title, score
WITH {n: 10} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (start:Item {itemId: $item}) USING INDEX SEEK start:Item(itemId)
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarItems IS NOT NULL
CALL (request, model, part, start) {
  UNWIND CASE WHEN part.similarItems IN ['incoming', 'outgoing'] THEN 1 END AS once
  MATCH (start)-[link:SIMILAR]-(other)
  WHERE link.graphcfPart = part.id AND (startNode(link) = start) = (part.similarItems = 'outgoing')
  RETURN other, link.weight AS score
UNION ALL
  UNWIND CASE part.similarItems WHEN 'vectors' THEN 1 END AS once
  MATCH (part)-[own:FITTED]->(start), (part)-[theirs:FITTED]->(other)
  WITH other, own.outward AS a, theirs.outward AS b
  WITH other, reduce(sum = 0.0, f IN range(0, size(a) - 1) | sum + a[f] * b[f]) AS product,
       sqrt(reduce(sum = 0.0, x IN a | sum + x * x) * reduce(sum = 0.0, x IN b | sum + x * x)) AS norms
  WHERE norms > 0 AND product >= 5e-10 * norms
  RETURN other, product / norms AS score
UNION ALL
  UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
  MATCH (other:Item {itemId: walked[1]}) USING INDEX SEEK other:Item(itemId)
  RETURN other, walked[2] AS score
UNION ALL
  UNWIND CASE WHEN part IS NULL THEN start END AS item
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
  WITH collect([rater, weight]) AS shared, sum(weight ^ 2) AS squares
  UNWIND [pair IN shared WHERE pair[1] > 0] AS pair
  WITH pair[0] AS rater, pair[1] / sqrt(squares) AS unit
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
    RETURN item, weight
  }
  WITH item, sum(unit * weight) AS product WHERE product > 0 AND item <> start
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
    RETURN sqrt(sum(weight ^ 2)) AS norm
  }
  RETURN item AS other, product / norm AS score
}
WITH request, other AS item, score, [] AS seen WHERE NOT item.itemId IN coalesce(served.hidden, [])
// <allowed> What the request rules out goes. Its `gain` is what it multiplies a score by.
WITH * WHERE NOT item IN seen AND NOT item.itemId IN coalesce(request.exclude, [])
  AND coalesce(item.itemId IN request.among, true) AND coalesce(item.itemId IN request.within, true)
  AND all(need IN coalesce(request.where, []) WHERE coalesce(
        any(value IN [] + item[need.property] WHERE value IN need.anyOf) OR need.anyOf IS NULL
        AND coalesce(need.min, -Inf) <= item[need.property] <= coalesce(need.max, Inf), false))
WITH *, CASE WHEN request.near IS NOT NULL THEN [spot IN [{
       latitude: toFloatOrNull(coalesce(item.latitude, item.lat, CASE WHEN item.location IS :: POINT THEN item.location.y END)),
       longitude: toFloatOrNull(coalesce(item.longitude, item.lon, item.lng, CASE WHEN item.location IS :: POINT THEN item.location.x END))
     }] WHERE abs(spot.latitude) <= 90 | point.distance(point(spot), point(request.near)) / 1e3][0] END AS distance,
     CASE WHEN request.utility IS NULL THEN 1.0 WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
          THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
WITH *, CASE WHEN request.near IS NULL THEN 1.0 WHEN distance <= coalesce(request.radius, Inf)
             THEN 0.5 ^ (distance / coalesce(request.decay, Inf)) ELSE 0.0 END AS nearness
WITH *, utility * nearness AS gain WHERE utility * nearness > 0 OR request.explain IS NOT NULL
// </allowed>
WITH request, item.itemId AS id, score
// <best> The first n: by score to nine digits, then by id.
WITH request, {id: id, score: score} AS entry ORDER BY floor(score * 1e9 + 0.5) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..request.n] AS entry
// </best>
RETURN entry.id AS item, COLLECT {
  MATCH (item:Item {itemId: entry.id}) USING INDEX SEEK item:Item(itemId) RETURN item.title
}[0] AS title, entry.score AS score
