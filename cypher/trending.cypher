// The items that were most popular lately, as of the last publish or update.
//
// Parameters  $model
// Request     n. Optional: as in similar_items.cypher
// Columns     item, title, score
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'among', 'at_most', 'decay', 'exclude', 'n', 'near', 'offset', 'radius', 'repeats', 'user',
  'utility', 'variety', 'where', 'within'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
WITH * WHERE all(name IN [need IN coalesce(request.where, []) | need.property]
  + coalesce(keys(request.at_most), [])
  + coalesce([] + request.utility, [])
  WHERE EXISTS { MATCH (some:Item) WHERE some[name] IS NOT NULL }
     OR date('no item has the property ' + coalesce(name, '') + '; find related nodes with `within`') IS NULL)
  AND all(need IN coalesce(request.where, []) WHERE all(name IN keys(need)
  WHERE name IN ['property', 'anyOf', 'noneOf', 'min', 'max'] OR date('unknown test ' + name) IS NULL))
OPTIONAL MATCH (user:User {userId: request.user}) USING INDEX SEEK user:User(userId)
CALL (served, model, user) {
  MATCH (user)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
  WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / served.ticks,
                datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
       CASE WHEN CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN served[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
       [name IN served.contexts | r[name]] AS context,
       true AS fits,
       coalesce(r.countsAs, CASE WHEN served.kind = 'unary' THEN 1 WHEN served.top IS NULL THEN toFloat(r.rating) END,
                CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount)) AND coalesce(fits, true)
  WITH item, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
       context, fits,
       max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
  WHERE type = 0 OR total > 0 OR most = 0
  WITH item, type, sum(total) AS total, max(time) AS time,
       coalesce(avg(CASE WHEN fits THEN rating END), avg(rating)) AS rating
  WITH item, max(CASE WHEN coalesce(served.dated, true) THEN time END) AS time, max(coalesce(served.owned[type], true)) AS has, max(rating) AS rating,
       sum(total * coalesce(served.worths[type], 1)) AS worth
  WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
               WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife) ELSE 1.0 END *
          CASE WHEN item.itemId IN served.ignored OR rating <= served.disliked THEN 0.0
               WHEN rating IS NOT NULL THEN (rating - served.disliked) / (served.top - served.disliked)
               WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  WHERE has RETURN collect(item) AS seen
}
CALL (*) {
  MATCH (model)-[ranks:RANKS]->(item) WHERE ranks.popularity > 0
  WITH *, ranks.popularity AS score
  WITH item, score WHERE CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen ELSE NOT item IN seen END AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
    AND NOT item.itemId IN coalesce(request.exclude, [])
    AND coalesce(item.itemId IN request.among, true)
    AND coalesce(item.itemId IN request.within, true)
    AND all(need IN coalesce(request.where, []) WHERE CASE
      WHEN coalesce(need.anyOf, need.noneOf) IS NULL
      THEN coalesce(coalesce(need.min, -Inf) <= item[need.property] <= coalesce(need.max, Inf), false)
      ELSE all(values IN [coalesce([] + item[need.property], [])]
        WHERE (need.anyOf IS NULL OR any(value IN values WHERE value IN need.anyOf))
          AND none(value IN values WHERE value IN coalesce(need.noneOf, []))) END)
  WITH *, CASE WHEN request.near IS NOT NULL THEN [spot IN [{
         latitude: toFloatOrNull(coalesce(item.latitude, item.lat, CASE WHEN item.location IS :: POINT THEN item.location.y END)),
         longitude: toFloatOrNull(coalesce(item.longitude, item.lon, item.lng, CASE WHEN item.location IS :: POINT THEN item.location.x END))
       }] WHERE abs(spot.latitude) <= 90 | point.distance(point(spot), point(request.near)) / 1e3][0] END AS distance
  WITH *, CASE WHEN request.near IS NULL THEN 1.0 WHEN distance <= coalesce(request.radius, Inf)
               THEN 0.5 ^ (distance / coalesce(request.decay, Inf)) ELSE 0.0 END AS nearness,
       CASE WHEN request.utility IS NULL THEN 1.0 WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
            THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
  WITH *, utility * nearness AS gain WHERE utility * nearness > 0
  OPTIONAL MATCH (model)-[ranks:RANKS]->(item) WHERE request.variety IS NOT NULL
  WITH * ORDER BY gain * score * 8388609 - (gain * score * 8388609 - gain * score) DESC, item.itemId
  WITH collect(item {item, score, gain, utility, nearness, distance
    , groups: CASE WHEN ranks.family IS NULL THEN [] ELSE [{of: ranks.family, cap: request.variety}] END +
      reduce(groups = [], name IN coalesce(keys(request.at_most), []) | groups +
        [value IN coalesce([] + item[name], []) | {of: [name, value], cap: request.at_most[name]}])
  }) AS ranked
  RETURN reduce(shown = [], entry IN ranked | CASE WHEN size(shown) < coalesce(request.offset, 0) + coalesce(request.n, 10) AND all(group IN entry.groups
    WHERE size([other IN shown WHERE group IN other.groups]) < group.cap) THEN shown + entry ELSE shown END) AS list
}
UNWIND range(coalesce(request.offset, 0), size(list) - 1) AS place
WITH *, list[place] AS entry WITH *, entry.item AS item
RETURN item.itemId AS item, item.title AS title, entry.gain * entry.score AS score
ORDER BY place
