// A user's best items, each with its reasons. It serves a model of any shape.
//
// Parameters  $model, and $user (null for a visitor). An unknown one gives no rows.
// Request     n; reasons: how many for each item, null for all. Optional:
//             history: [id] or [{item, rating}], a visitor's items or a user's cart
//             session: the same in order, oldest first
//             exclude: [id]   among: [id]   offset: 10   repeats: true or 'only'   fill: false
//             where: [{property, anyOf: [value], noneOf: [value]} or {property, min, max}]
//             within: [id], a second `among`, for the items that a pattern of your own finds
//             variety: the most items of one family   at_most: {property: the most with one value}
//             context: {name: text}   utility: a property that multiplies the score
//             near: {latitude, longitude}, with radius or decay (which halves a score), in km
//             explain: an item's id, to get that item alone, even if its score is negative
//             walked: the [part, id, score] rows of walk.cypher; without them a walk gives no rows
// Columns     item, title, score, fallback, baseline, remainder, distance, gains,
//             because: [{node, title, rating, contribution, paths}]
WITH {n: 10, reasons: 5} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'among', 'at_most', 'context', 'decay', 'exclude', 'explain', 'fill', 'history', 'n', 'near',
  'offset', 'radius', 'reasons', 'repeats', 'session', 'utility', 'variety', 'walked', 'where',
  'within'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
WITH * WHERE user IS NOT NULL OR $user IS NULL AND coalesce(request.history, request.session) IS NOT NULL
WITH * WHERE all(name IN [need IN coalesce(request.where, []) | need.property]
  + coalesce(keys(request.at_most), [])
  + coalesce([] + request.utility, [])
  WHERE EXISTS { MATCH (some:Item) WHERE some[name] IS NOT NULL }
     OR date('no item has the property ' + coalesce(name, '') + '; find related nodes with `within`') IS NULL)
  AND all(need IN coalesce(request.where, []) WHERE all(name IN keys(need)
  WHERE name IN ['property', 'anyOf', 'noneOf', 'min', 'max', 'dated'] OR date('unknown test ' + name) IS NULL))
WITH * WHERE request.walked IS NOT NULL
   OR NOT EXISTS { (model)-[:HAS_PART]->(walk {shape: 'walk'}) WHERE walk.weight <> 0 }
CALL (request, served, model, user) {  // One weighted edge for each of the user's items.
  CALL (request, served, model, user) {
    MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH item, r, r.graphcfMoment AS moment,
         CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
         coalesce(toFloatOrNull(r.timestamp) / served.ticks,
           datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
    WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
                 ELSE coalesce(served[toLower('event ' + coalesce(r.event, ''))],
                               CASE WHEN served.worths IS NULL THEN 1 END) END AS type,
         CASE WHEN rating IS NULL
              THEN coalesce(r.countsAs,
                            CASE WHEN served.kind = 'unary' THEN 1
                                 WHEN served.top IS NULL THEN toFloat(r.rating) END,
                            CASE WHEN r.event IS NOT NULL THEN 1 END)
              WHEN NOT isNaN(rating) THEN 1 END AS amount
    WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
    WITH item, moment, time, rating, abs(type) AS type,
         r.event AS name,
         [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
         all(key IN coalesce(keys(request.context), [])
             WHERE toString(r[key]) = request.context[key]) AS fits,
         CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
         type = served['event dislike'] AS dislike
    WITH * WHERE coalesce(fits, true)
    ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                      time, -Inf),
             coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
    WITH item, collect(DISTINCT [type, context]) AS kinds, collect({
      name: name, fits: fits,
      kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
    }) AS events
    UNWIND kinds AS kind
    WITH item, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
      // A dislike or a return cancels only what came before it. The latest rating counts.
      WHEN event.dislike AND event.amount > 0 AND kind[0] <> served['event dislike']
        THEN {total: 0}
      WHEN event.kind <> kind THEN run
      WHEN run.total + event.amount <= 0 THEN {total: 0}
      WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
      WHEN kind[0] = 0 THEN event {.*, total: 1, times: 1}
      ELSE {
        total: run.total + event.amount, name: event.name,
        times: coalesce(run.times, 0) + CASE WHEN event.time = run.time THEN 0 ELSE 1 END,
        time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
      }
    END) AS run
    WHERE run.total > 0
    WITH item, type, {  // over the contexts
      rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
      times: sum(run.times), name: max(run.name),
      total: sum(run.total), time: max(run.time)
    } AS run
    WITH item, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
         max(run.rating) AS rating,
         max(CASE type WHEN 0 THEN [Inf, 1, 1, 'rating']
             ELSE [type, run.times, run.total, run.name] END) AS leading,
         max(coalesce(served.owned[type], true)) AS has,
         sum(run.total * coalesce(served.worths[type], 1)) AS worth
    WITH *, coalesce(rating, served.disliked + (served.top - served.disliked) *
                     CASE WHEN worth > 1 THEN 1 ELSE log(1 + worth) / log(2) END,
                     toFloat(leading[2])) AS value
    WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                 WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
                 ELSE 1.0 END *
            CASE
              WHEN item.itemId IN served.ignored THEN 0.0
              WHEN rating <= served.disliked THEN 0.0
              WHEN rating IS NOT NULL
                THEN (rating - served.disliked) / (served.top - served.disliked)
              WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
    WITH * WHERE NOT item.itemId IN [entry IN coalesce(coalesce(request.history, request.session), []) | CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END]
    RETURN item, weight, has, time, leading, value
  UNION ALL  // What the request names comes after all of them.
    UNWIND range(0, coalesce(size(coalesce(request.history, request.session)), 0) - 1) AS at
    WITH at, coalesce(request.history, request.session)[at] AS entry
    WITH CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END AS id, at,
         toFloat(coalesce(CASE WHEN entry IS :: MAP THEN entry.rating END, model.top, 1)) AS value
    MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
    WITH item, max(at) AS at, max([at, value])[1] AS last, sum(value) AS worth
    WITH item, worth, CASE WHEN model.top IS NOT NULL THEN last END AS rating,
         2.0 ^ 52 + CASE WHEN request.session IS NULL THEN 0 ELSE at END AS time
    WITH item, time, true AS has, [0, 1] AS leading, coalesce(rating, worth) AS value,
         CASE
           WHEN item.itemId IN served.ignored THEN 0.0
           WHEN rating <= served.disliked THEN 0.0
           WHEN rating IS NOT NULL
             THEN (rating - served.disliked) / (served.top - served.disliked)
           WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
           ELSE log(1 + worth) / log(2) END AS weight
    RETURN item, weight, has, time, leading, value
  }
  ORDER BY weight <= 0, time IS NULL, time DESC  // The latest count most. Ties share a place.
  WITH collect(item {item, weight, has, time, times: leading[1],
                   kind: 'rated', rating: value, event: leading[3]}) AS edges UNWIND range(0, size(edges) - 1) AS at
  WITH edges[at].time AS time, edges[at].weight > 0 AS counts, min(at) AS later, avg(at + 1) AS place,
       collect(edges[at]) AS moment UNWIND moment AS edge
  WITH *, CASE WHEN counts AND later < served.window THEN edge.weight ^ served.power * place ^ -served.recency END AS lead
  RETURN collect(CASE WHEN edge.has THEN edge.item END) AS seen, sqrt(sum(lead ^ 2)) AS norm,
         collect(edge {.*, lead, later, again: nullIf(edge.weight, 0) ^ served.power * place ^ -served.repeatRecency}) AS history
}
CALL (served, model, user, request) {
  WITH * WHERE size(keys(request.context)) > 0
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, r.graphcfMoment AS moment,
       CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
       coalesce(toFloatOrNull(r.timestamp) / served.ticks,
         datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
  WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
               ELSE coalesce(served[toLower('event ' + coalesce(r.event, ''))],
                             CASE WHEN served.worths IS NULL THEN 1 END) END AS type,
       CASE WHEN rating IS NULL
            THEN coalesce(r.countsAs,
                          CASE WHEN served.kind = 'unary' THEN 1
                               WHEN served.top IS NULL THEN toFloat(r.rating) END,
                          CASE WHEN r.event IS NOT NULL THEN 1 END)
            WHEN NOT isNaN(rating) THEN 1 END AS amount
  WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
  WITH item, moment, time, rating, abs(type) AS type,
       [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
       true AS fits,
       CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
       type = served['event dislike'] AS dislike
  WITH * WHERE coalesce(fits, true)
  ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                    time, -Inf),
           coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
  WITH item, collect(DISTINCT [type, context]) AS kinds, collect({
    fits: fits,
    kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
  }) AS events
  UNWIND kinds AS kind
  WITH item, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
    // A dislike or a return cancels only what came before it. The latest rating counts.
    WHEN event.dislike AND event.amount > 0 AND kind[0] <> served['event dislike']
      THEN {total: 0}
    WHEN event.kind <> kind THEN run
    WHEN run.total + event.amount <= 0 THEN {total: 0}
    WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
    WHEN kind[0] = 0 THEN event {.*, total: 1}
    ELSE {
      total: run.total + event.amount,
      time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
    }
  END) AS run
  WHERE run.total > 0
  WITH item, type, {  // over the contexts
    rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
    total: sum(run.total), time: max(run.time)
  } AS run
  WITH item, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
       max(run.rating) AS rating,
       max(coalesce(served.owned[type], true)) AS has,
       sum(run.total * coalesce(served.worths[type], 1)) AS worth
  WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
               WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
               ELSE 1.0 END *
          CASE
            WHEN item.itemId IN served.ignored THEN 0.0
            WHEN rating <= served.disliked THEN 0.0
            WHEN rating IS NOT NULL
              THEN (rating - served.disliked) / (served.top - served.disliked)
            WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
            ELSE log(1 + worth) / log(2) END AS weight
  WHERE has RETURN collect(item) AS elsewhere
}
WITH request, served, model, user, history, norm, seen + elsewhere AS seen

// Each part of the model scores items along its own paths. Only a positive score is evidence.
CALL (*) {
  MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
  CALL (*) {  // you -> item -> link -> item; your own items again; what is popular lately
    WITH * WHERE part.shape = 'item links'
    UNWIND history AS own
    WITH own.item AS via, CASE WHEN part.timed THEN own.lead ELSE own.weight END AS weight, model.updating AS updating WHERE weight > 0
    MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: via.itemId}]->(item)
    USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
    WHERE link.weight IS NOT NULL AND (updating IS NULL OR coalesce(link.only, model.id) = model.id)
    WITH item, sum(weight * link.weight) AS amount, collect([weight * link.weight, via, link]) AS paths
    OPTIONAL MATCH (model)-[ranks:RANKS]->(item)
    RETURN item, CASE WHEN part.timed THEN coalesce(ranks.boost, 1) ELSE 1 END AS factor, amount, paths
  UNION ALL
    WITH * WHERE part.shape = 'user links'
    // you -> link -> user -> item
    MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: user.userId}]->(rater)
    USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
    WHERE link.weight IS NOT NULL AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
    CALL (request, served, model, rater) {
      MATCH (rater)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
      WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
      WITH item, r, r.graphcfMoment AS moment,
           CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
           coalesce(toFloatOrNull(r.timestamp) / served.ticks,
             datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
      WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
                   ELSE coalesce(served[toLower('event ' + coalesce(r.event, ''))],
                                 CASE WHEN served.worths IS NULL THEN 1 END) END AS type,
           CASE WHEN rating IS NULL
                THEN coalesce(r.countsAs,
                              CASE WHEN served.kind = 'unary' THEN 1
                                   WHEN served.top IS NULL THEN toFloat(r.rating) END,
                              CASE WHEN r.event IS NOT NULL THEN 1 END)
                WHEN NOT isNaN(rating) THEN 1 END AS amount
      WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
      WITH item, moment, time, rating, abs(type) AS type,
           r.event AS name,
           [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
           all(key IN coalesce(keys(request.context), [])
               WHERE toString(r[key]) = request.context[key]) AS fits,
           CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
           type = served['event dislike'] AS dislike
      WITH * WHERE coalesce(fits, true)
      ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                        time, -Inf),
               coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
      WITH item, collect(DISTINCT [type, context]) AS kinds, collect({
        name: name, fits: fits,
        kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
      }) AS events
      UNWIND kinds AS kind
      WITH item, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
        // A dislike or a return cancels only what came before it. The latest rating counts.
        WHEN event.dislike AND event.amount > 0 AND kind[0] <> served['event dislike']
          THEN {total: 0}
        WHEN event.kind <> kind THEN run
        WHEN run.total + event.amount <= 0 THEN {total: 0}
        WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
        WHEN kind[0] = 0 THEN event {.*, total: 1, times: 1}
        ELSE {
          total: run.total + event.amount, name: event.name,
          times: coalesce(run.times, 0) + CASE WHEN event.time = run.time THEN 0 ELSE 1 END,
          time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
        }
      END) AS run
      WHERE run.total > 0
      WITH item, type, {  // over the contexts
        rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
        times: sum(run.times), name: max(run.name),
        total: sum(run.total), time: max(run.time)
      } AS run
      WITH item, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
           max(run.rating) AS rating,
           max(CASE type WHEN 0 THEN [Inf, 1, 1, 'rating']
               ELSE [type, run.times, run.total, run.name] END) AS leading,
           max(coalesce(served.owned[type], true)) AS has,
           sum(run.total * coalesce(served.worths[type], 1)) AS worth
      WITH *, coalesce(rating, served.disliked + (served.top - served.disliked) *
                       CASE WHEN worth > 1 THEN 1 ELSE log(1 + worth) / log(2) END,
                       toFloat(leading[2])) AS value
      WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                   WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
                   ELSE 1.0 END *
              CASE
                WHEN item.itemId IN served.ignored THEN 0.0
                WHEN rating <= served.disliked THEN 0.0
                WHEN rating IS NOT NULL
                  THEN (rating - served.disliked) / (served.top - served.disliked)
                WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
                ELSE log(1 + worth) / log(2) END AS weight
      WHERE weight > 0 RETURN item, {kind: 'rated', weight: weight, rating: value, event: leading[3]} AS theirs
    }
    WITH item, [link.weight * theirs.weight, rater, link, theirs] AS path
    RETURN item, 1 AS factor, sum(path[0]) AS amount, collect(path) AS paths
  UNION ALL
    WITH * WHERE part.shape = 'factors'
    // you -> item -> taste -> item; the paths are spelled out later, for the listed items
    UNWIND history AS own WITH own.item AS via, own.weight AS weight WHERE weight > 0
    MATCH (part)-[fitted:FITTED]->(via)
    WITH collect([x IN fitted.inward | weight * x]) AS vectors WHERE size(vectors) > 0
    WITH [f IN range(0, size(vectors[0]) - 1) | reduce(sum = 0.0, v IN vectors | sum + v[f])] AS taste
    MATCH (part)-[fitted:FITTED]->(item)
    WITH item, taste, fitted.outward AS outward
    RETURN item, 1 AS factor, reduce(sum = 0.0, f IN range(0, size(taste) - 1) | sum + taste[f] * outward[f]) AS amount, [] AS paths
  UNION ALL
    WITH * WHERE part.shape = 'walk'
    // you -> item -> user -> item -> ..., as walk.cypher has scored it
    UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
    MATCH (item:Item {itemId: walked[1]}) USING INDEX SEEK item:Item(itemId)
    RETURN item, 1 AS factor, walked[2] AS amount, [] AS paths
  UNION ALL
    WITH * WHERE part.shape = 'popularity'
    // no path: the same score for everyone who has an edge
    MATCH (part)-[fitted:FITTED]->(item) WHERE size(history) > 0
    RETURN item, 1 AS factor, fitted.popularity AS amount, null AS paths
  UNION ALL UNWIND history AS own WITH own, own.item AS item, own.again * own.times AS amount WHERE amount > 0 AND part.timed
    OPTIONAL MATCH (model)-[ranks:RANKS]->(item)
    RETURN item, coalesce(ranks.repeat, model.usualRepeat) AS factor, amount,
           [[amount, item, {kind: 'repeat', weight: own.times}]] AS paths
  UNION ALL MATCH (part)-[fitted:FITTED]->(item) WHERE part.timed
    RETURN item, norm AS factor, fitted.baseline AS amount, null AS paths
  UNION ALL  // An item that no path leads to has the score 0.
    MATCH (item:Item {itemId: request.explain}) USING INDEX SEEK item:Item(itemId)
    RETURN item, 0 AS factor, 0.0 AS amount, [] AS paths
  }
  WITH * WHERE item.itemId = request.explain OR request.explain IS NULL
    AND CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen ELSE NOT item IN seen END AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
    AND NOT item.itemId IN coalesce(request.exclude, [])
    AND coalesce(item.itemId IN request.among, true)
    AND coalesce(item.itemId IN request.within, true)
    AND all(need IN coalesce(request.where, []) WHERE CASE
      WHEN coalesce(need.anyOf, need.noneOf) IS NULL
      THEN coalesce(coalesce(need.min, -Inf) <= CASE WHEN need.dated
        THEN [text IN [toStringOrNull(item[need.property])]
              WHERE text =~ '\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])([T ]\\d\\d:.*)?' |
              datetime(replace(text, ' ', 'T')).epochMillis / 1e3][0]
        ELSE item[need.property] END <= coalesce(need.max, Inf), false)
      ELSE all(values IN [coalesce([] + item[need.property], [])]
        WHERE (need.anyOf IS NULL OR any(value IN values WHERE value IN need.anyOf))
          AND none(value IN values WHERE value IN coalesce(need.noneOf, []))) END)
  WITH item, sum(part.weight * factor * amount) AS score, collect(item {part, factor, amount, paths}) AS evidence WHERE score > 0 OR request.explain IS NOT NULL
  WITH *, CASE WHEN request.near IS NOT NULL THEN [spot IN [{
         latitude: toFloatOrNull(coalesce(item.latitude, item.lat, CASE WHEN item.location IS :: POINT THEN item.location.y END)),
         longitude: toFloatOrNull(coalesce(item.longitude, item.lon, item.lng, CASE WHEN item.location IS :: POINT THEN item.location.x END))
       }] WHERE abs(spot.latitude) <= 90 | point.distance(point(spot), point(request.near)) / 1e3][0] END AS distance
  WITH *, CASE WHEN request.near IS NULL THEN 1.0 WHEN distance <= coalesce(request.radius, Inf)
               THEN 0.5 ^ (distance / coalesce(request.decay, Inf)) ELSE 0.0 END AS nearness,
       CASE WHEN request.utility IS NULL THEN 1.0 WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
            THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
  WITH *, utility * nearness AS gain WHERE utility * nearness > 0 OR request.explain IS NOT NULL
  OPTIONAL MATCH (model)-[ranks:RANKS]->(item) WHERE request.variety IS NOT NULL
  WITH * ORDER BY gain * score * 8388609 - (gain * score * 8388609 - gain * score) DESC, item.itemId
  WITH collect(item {item, score, evidence, gain, utility, nearness, distance
    , groups: CASE WHEN ranks.family IS NULL THEN [] ELSE [{of: ranks.family, cap: request.variety}] END +
      reduce(groups = [], name IN coalesce(keys(request.at_most), []) | groups +
        [value IN coalesce([] + item[name], []) | {of: [name, value], cap: request.at_most[name]}])
  }) AS ranked
  RETURN reduce(shown = [], entry IN ranked | CASE WHEN size(shown) < coalesce(request.offset, 0) + coalesce(request.n, 10) AND all(group IN entry.groups
    WHERE size([other IN shown WHERE group IN other.groups]) < group.cap) THEN shown + entry ELSE shown END) AS best
}
// If the evidence ran out, popular items fill the list.
CALL (*) {
  WITH [entry IN best | entry.item] AS taken
  WHERE size(best) < coalesce(request.offset, 0) + coalesce(request.n, 10) AND coalesce(request.fill, true)
    AND request.explain IS NULL AND NOT coalesce(request.repeats = 'only', false)
  MATCH (model)-[ranks:RANKS]->(item) WHERE NOT item IN taken
  WITH item, ranks.popularity AS popularity WHERE CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen ELSE NOT item IN seen END AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
    AND NOT item.itemId IN coalesce(request.exclude, [])
    AND coalesce(item.itemId IN request.among, true)
    AND coalesce(item.itemId IN request.within, true)
    AND all(need IN coalesce(request.where, []) WHERE CASE
      WHEN coalesce(need.anyOf, need.noneOf) IS NULL
      THEN coalesce(coalesce(need.min, -Inf) <= CASE WHEN need.dated
        THEN [text IN [toStringOrNull(item[need.property])]
              WHERE text =~ '\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])([T ]\\d\\d:.*)?' |
              datetime(replace(text, ' ', 'T')).epochMillis / 1e3][0]
        ELSE item[need.property] END <= coalesce(need.max, Inf), false)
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
  WITH * ORDER BY gain * popularity * 8388609 - (gain * popularity * 8388609 - gain * popularity) DESC, item.itemId
  WITH collect(item {item, score: 0.0, gain, utility, nearness, distance
    , groups: CASE WHEN ranks.family IS NULL THEN [] ELSE [{of: ranks.family, cap: request.variety}] END +
      reduce(groups = [], name IN coalesce(keys(request.at_most), []) | groups +
        [value IN coalesce([] + item[name], []) | {of: [name, value], cap: request.at_most[name]}])
  }) AS ranked
  RETURN reduce(shown = best, entry IN ranked | CASE WHEN size(shown) < coalesce(request.offset, 0) + coalesce(request.n, 10) AND all(group IN entry.groups
    WHERE size([other IN shown WHERE group IN other.groups]) < group.cap) THEN shown + entry ELSE shown END) AS list
}
UNWIND range(coalesce(request.offset, 0), size(list) - 1) AS place
WITH *, list[place] AS entry WITH *, entry.item AS item

// The terms of each listed score.
CALL (request, model, history, entry, item) {
  UNWIND entry.evidence AS found
  WITH found.part AS part, found.factor AS factor, found.paths AS paths, entry.gain * found.part.weight * found.factor AS weighed
  WITH *, COLLECT {
    UNWIND CASE part.shape WHEN 'factors' THEN history END AS own
    WITH own.item AS via, own.weight AS weight
    MATCH (part)-[from:FITTED]->(via) MATCH (part)-[to:FITTED]->(item)
    WITH via, weight, from.inward AS inward, to.outward AS outward
    WITH via, weight, reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f]) AS link
    WHERE abs(weight * link) > 1e-14
    RETURN [weight * link, via, {kind: 'taste', weight: link}]
  } AS tastes
  UNWIND paths + tastes AS path
  WITH part, factor, path, weighed * path[0] AS contribution WHERE factor <> 0
  WITH CASE WHEN part.pooled THEN part ELSE path[1] END AS via, sum(contribution) AS total,
       collect({part: part, path: path, factor: factor, contribution: contribution}) AS terms
  WITH via, total, terms, CASE WHEN via:GraphcfPart THEN ['people', via.name]
       WHEN terms[0].path[3] IS NULL THEN ['item', via.itemId] ELSE ['user', via.userId] END AS node
  ORDER BY total * 8388609 - (total * 8388609 - total) DESC, node
  WITH collect({via: via, node: node, total: total, terms: terms}) AS reasons
  WITH reasons, coalesce(request.reasons, size(reasons)) AS shown
  RETURN reduce(rest = 0.0, reason IN reasons[shown..] | rest + reason.total) AS remainder, size(reasons[shown..]) AS others,
    [reason IN reasons[..shown] | head([edge IN [CASE reason.node[0] WHEN 'user' THEN reason.terms[0].path[3] WHEN 'item' THEN head([own IN history WHERE own.item = reason.via]) END] | {
      node: reason.node, contribution: reason.total, rating: edge.rating,
      amount: CASE reason.node[0] WHEN 'people' THEN reduce(sum = 0.0, term IN reason.terms | sum + term.path[0]) END,
      title: head([via IN [reason.via] WHERE reason.node[0] = 'item' | via.title]),
      paths: [term IN reason.terms WHERE reason.node[0] <> 'people' | head([link IN [term.path[2]] | {
        part: term.part.name, contribution: term.contribution,
        steps: CASE WHEN reason.node[0] = 'user' THEN [{kind: coalesce(link.kind, CASE WHEN link.follows THEN 'follows' WHEN link.hops IS NULL THEN 'link' ELSE 'trust' END),
           weight: link.weight, support: link.support}, edge] ELSE
          [edge {.kind, .rating, .event, .times, .time, weight: term.path[0] / link.weight,
                latest: term.part.timed AND model.recency <> 0 AND edge.later = 0}]
          + CASE link.kind WHEN 'taste' THEN [{kind: 'taste', weight: 1.0}] ELSE [] END
          + [{kind: coalesce(link.kind, CASE WHEN link.follows THEN 'follows' WHEN link.hops IS NULL THEN 'link' ELSE 'trust' END),
              weight: term.factor * link.weight, support: link.support}] END,
        shared: CASE WHEN link.attributes IS NOT NULL THEN link {.attributes, .shares} END
      }])]
    }])] AS because
}
RETURN item.itemId AS item, item.title AS title, entry.gain * entry.score AS score,
       entry.evidence IS NULL AS fallback, because,
       reduce(sum = 0.0, found IN [found IN coalesce(entry.evidence, []) WHERE found.paths IS NULL] |
              sum + entry.gain * found.part.weight * found.factor * found.amount) AS baseline,
       remainder, entry.distance AS distance,
       {utility: entry.utility, distance: entry.nearness} AS gains
ORDER BY place
