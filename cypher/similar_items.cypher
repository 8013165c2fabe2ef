// The items most like an item: by its links or its factors or, if the model has neither, by the
// cosine of their users' weights, which reads much of the graph.
//
// Parameters  $model, $item
// Request     n. Optional: the filters, caps and offset of recommend.cypher, and
//             user: an id, to leave out what they have (see also repeats)
//             For a walk also walked: the [part, id, score] rows of walk.cypher `from` the item
// Columns     item, title, score
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'among', 'at_most', 'decay', 'exclude', 'n', 'near', 'offset', 'radius', 'repeats', 'user',
  'utility', 'variety', 'walked', 'where', 'within'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
MATCH (start:Item {itemId: $item}) USING INDEX SEEK start:Item(itemId)
WITH * WHERE all(name IN [need IN coalesce(request.where, []) | need.property]
  + coalesce(keys(request.at_most), [])
  + coalesce([] + request.utility, [])
  WHERE EXISTS { MATCH (some:Item) WHERE some[name] IS NOT NULL }
     OR date('no item has the property ' + coalesce(name, '') + '; find related nodes with `within`') IS NULL)
  AND all(need IN coalesce(request.where, []) WHERE all(name IN keys(need)
  WHERE name IN ['property', 'anyOf', 'noneOf', 'min', 'max', 'dated'] OR date('unknown test ' + name) IS NULL))
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarItems IS NOT NULL
OPTIONAL MATCH (user:User {userId: request.user}) USING INDEX SEEK user:User(userId)
CALL (served, model, user) {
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
  WHERE has RETURN collect(item) AS seen
}
CALL (*) {
  CALL (request, served, model, part, start) {
    WITH * WHERE coalesce(part.similarItems, 'cosine') = 'outgoing'
    MATCH (start)-[link:SIMILAR]->(other)
    WHERE link.graphcfPart = part.id
      AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
    RETURN other AS item, link.weight AS score
  UNION ALL
    WITH * WHERE coalesce(part.similarItems, 'cosine') = 'incoming'
    MATCH (start)<-[link:SIMILAR]-(other)
    WHERE link.graphcfPart = part.id
      AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
    RETURN other AS item, link.weight AS score
  UNION ALL
    WITH * WHERE coalesce(part.similarItems, 'cosine') = 'vectors'
    MATCH (part)-[own:FITTED]->(start), (part)-[theirs:FITTED]->(other)
    WITH other, own.outward AS a, theirs.outward AS b
    WITH other, reduce(sum = 0.0, f IN range(0, size(a) - 1) | sum + a[f] * b[f]) AS product,
         sqrt(reduce(sum = 0.0, x IN a | sum + x * x) * reduce(sum = 0.0, x IN b | sum + x * x)) AS norms
    WHERE norms > 0 AND product >= 5e-10 * norms
    RETURN other AS item, product / norms AS score
  UNION ALL
    WITH * WHERE coalesce(part.similarItems, 'cosine') = 'walk'
    UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
    MATCH (other:Item {itemId: walked[1]}) USING INDEX SEEK other:Item(itemId)
    RETURN other AS item, walked[2] AS score
  UNION ALL
    WITH * WHERE coalesce(part.similarItems, 'cosine') = 'cosine'
    CALL (request, served, model, start) {
      MATCH (shared:User)-[r:RATED|GRAPHCF_EVENT]->(start)
      WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
      WITH shared, r, r.graphcfMoment AS moment,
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
      WITH shared, moment, time, rating, abs(type) AS type,
           [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
           true AS fits,
           CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
           type = served['event dislike'] AS dislike
      WITH * WHERE coalesce(fits, true)
      ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                        time, -Inf),
               coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
      WITH shared, collect(DISTINCT [type, context]) AS kinds, collect({
        fits: fits,
        kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
      }) AS events
      UNWIND kinds AS kind
      WITH shared, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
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
      WITH shared, type, {  // over the contexts
        rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
        total: sum(run.total), time: max(run.time)
      } AS run
      WITH shared, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
           max(run.rating) AS rating,
           max(coalesce(served.owned[type], true)) AS has,
           sum(run.total * coalesce(served.worths[type], 1)) AS worth
      WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                   WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
                   ELSE 1.0 END *
              CASE
                WHEN start.itemId IN served.ignored THEN 0.0
                WHEN rating <= served.disliked THEN 0.0
                WHEN rating IS NOT NULL
                  THEN (rating - served.disliked) / (served.top - served.disliked)
                WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
                ELSE log(1 + worth) / log(2) END AS weight
      WHERE weight > 0 RETURN collect([shared, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
    }
    UNWIND edges AS edge WITH edge[0] AS shared, edge[1] / norm AS unit
    CALL (request, served, model, shared) {
      MATCH (shared)-[r:RATED|GRAPHCF_EVENT]->(other:Item)
      WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
      WITH other, r, r.graphcfMoment AS moment,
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
      WITH other, moment, time, rating, abs(type) AS type,
           [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
           true AS fits,
           CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
           type = served['event dislike'] AS dislike
      WITH * WHERE coalesce(fits, true)
      ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                        time, -Inf),
               coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
      WITH other, collect(DISTINCT [type, context]) AS kinds, collect({
        fits: fits,
        kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
      }) AS events
      UNWIND kinds AS kind
      WITH other, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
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
      WITH other, type, {  // over the contexts
        rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
        total: sum(run.total), time: max(run.time)
      } AS run
      WITH other, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
           max(run.rating) AS rating,
           max(coalesce(served.owned[type], true)) AS has,
           sum(run.total * coalesce(served.worths[type], 1)) AS worth
      WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                   WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
                   ELSE 1.0 END *
              CASE
                WHEN other.itemId IN served.ignored THEN 0.0
                WHEN rating <= served.disliked THEN 0.0
                WHEN rating IS NOT NULL
                  THEN (rating - served.disliked) / (served.top - served.disliked)
                WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
                ELSE log(1 + worth) / log(2) END AS weight
      WHERE weight > 0 RETURN collect([other, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
    }
    UNWIND edges AS edge WITH edge[0] AS other, sum(unit * edge[1]) AS product WHERE other <> start
    CALL (request, served, model, other) {
      MATCH (far:User)-[r:RATED|GRAPHCF_EVENT]->(other)
      WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
      WITH far, r, r.graphcfMoment AS moment,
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
      WITH far, moment, time, rating, abs(type) AS type,
           [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
           true AS fits,
           CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
           type = served['event dislike'] AS dislike
      WITH * WHERE coalesce(fits, true)
      ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                        time, -Inf),
               coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
      WITH far, collect(DISTINCT [type, context]) AS kinds, collect({
        fits: fits,
        kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
      }) AS events
      UNWIND kinds AS kind
      WITH far, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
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
      WITH far, type, {  // over the contexts
        rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
        total: sum(run.total), time: max(run.time)
      } AS run
      WITH far, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
           max(run.rating) AS rating,
           max(coalesce(served.owned[type], true)) AS has,
           sum(run.total * coalesce(served.worths[type], 1)) AS worth
      WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                   WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
                   ELSE 1.0 END *
              CASE
                WHEN other.itemId IN served.ignored THEN 0.0
                WHEN rating <= served.disliked THEN 0.0
                WHEN rating IS NOT NULL
                  THEN (rating - served.disliked) / (served.top - served.disliked)
                WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
                ELSE log(1 + worth) / log(2) END AS weight
      WHERE weight > 0 RETURN collect([far, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
    }
    RETURN other AS item, product / norm AS score
  }
  WITH item, score WHERE CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen ELSE NOT item IN seen END AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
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
