// The users for whom an item scores highest, of those who do not have it.
//
// Parameters  $model, $item
// Request     n. For a walk also walked: the [part, id, score] rows of walk.cypher `to` the item
// Columns     user, score
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'n', 'walked'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, target, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
CALL (request, served, model, target) {
  MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(target)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH rater, r, r.graphcfMoment AS moment,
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
  WITH rater, moment, time, rating, abs(type) AS type,
       [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
       true AS fits,
       CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
       type = served['event dislike'] AS dislike
  WITH * WHERE coalesce(fits, true)
  ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                    time, -Inf),
           coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
  WITH rater, collect(DISTINCT [type, context]) AS kinds, collect({
    fits: fits,
    kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
  }) AS events
  UNWIND kinds AS kind
  WITH rater, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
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
  WITH rater, type, {  // over the contexts
    rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
    total: sum(run.total), time: max(run.time)
  } AS run
  WITH rater, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
       max(run.rating) AS rating,
       max(coalesce(served.owned[type], true)) AS has,
       sum(run.total * coalesce(served.worths[type], 1)) AS worth
  WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
               WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife)
               ELSE 1.0 END *
          CASE
            WHEN target.itemId IN served.ignored THEN 0.0
            WHEN rating <= served.disliked THEN 0.0
            WHEN rating IS NOT NULL
              THEN (rating - served.disliked) / (served.top - served.disliked)
            WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
            ELSE log(1 + worth) / log(2) END AS weight
  RETURN collect(CASE WHEN has THEN rater END) AS owners, collect([rater, weight]) AS raters
}

// The paths of recommend.cypher, followed backwards.
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (request, served, model, target, raters, part) {
  WITH * WHERE CASE WHEN part.timed THEN 'timed' ELSE part.shape END = 'item links'
  MATCH (item)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  WITH item, link.weight AS strength
  CALL (request, served, model, item) {
    MATCH (user:User)-[r:RATED|GRAPHCF_EVENT]->(item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH user, r, r.graphcfMoment AS moment,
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
    WITH user, moment, time, rating, abs(type) AS type,
         [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
         true AS fits,
         CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
         type = served['event dislike'] AS dislike
    WITH * WHERE coalesce(fits, true)
    ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                      time, -Inf),
             coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
    WITH user, collect(DISTINCT [type, context]) AS kinds, collect({
      fits: fits,
      kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
    }) AS events
    UNWIND kinds AS kind
    WITH user, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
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
    WITH user, type, {  // over the contexts
      rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
      total: sum(run.total), time: max(run.time)
    } AS run
    WITH user, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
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
    RETURN user, weight
  }
  RETURN user, sum(weight * strength) AS amount
UNION ALL
  WITH * WHERE CASE WHEN part.timed THEN 'timed' ELSE part.shape END = 'user links'
  UNWIND raters AS theirs WITH theirs[0] AS rater, theirs[1] AS weight
  MATCH (user)-[link:SIMILAR]->(rater) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN user, sum(weight * link.weight) AS amount
UNION ALL
  WITH * WHERE CASE WHEN part.timed THEN 'timed' ELSE part.shape END = 'factors'
  // Factors join every item to the target, so this reads every event.
  MATCH (part)-[to:FITTED]->(target) MATCH (part)-[from:FITTED]->(item)
  WITH item, from.inward AS inward, to.outward AS outward
  WITH item, reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f]) AS strength
  CALL (request, served, model, item) {
    MATCH (user:User)-[r:RATED|GRAPHCF_EVENT]->(item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH user, r, r.graphcfMoment AS moment,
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
    WITH user, moment, time, rating, abs(type) AS type,
         [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
         true AS fits,
         CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
         type = served['event dislike'] AS dislike
    WITH * WHERE coalesce(fits, true)
    ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                      time, -Inf),
             coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
    WITH user, collect(DISTINCT [type, context]) AS kinds, collect({
      fits: fits,
      kind: [type, context], amount: amount, time: time, dislike: dislike, rating: rating
    }) AS events
    UNWIND kinds AS kind
    WITH user, kind[0] AS type, reduce(run = {total: 0}, event IN events | CASE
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
    WITH user, type, {  // over the contexts
      rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
      total: sum(run.total), time: max(run.time)
    } AS run
    WITH user, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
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
    RETURN user, weight
  }
  RETURN user, sum(weight * strength) AS amount
UNION ALL
  WITH * WHERE CASE WHEN part.timed THEN 'timed' ELSE part.shape END = 'walk'
  UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
  MATCH (user:User {userId: walked[1]}) USING INDEX SEEK user:User(userId)
  RETURN user, walked[2] AS amount
UNION ALL
  WITH * WHERE CASE WHEN part.timed THEN 'timed' ELSE part.shape END = 'popularity'
  MATCH (part)-[fitted:FITTED]->(target)
  MATCH (user:User) USING INDEX user:User(userId) WHERE user.userId IS NOT NULL
    AND EXISTS {
      MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(had:Item)
      WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime) RETURN r
    }
  RETURN user, fitted.popularity AS amount
UNION ALL
  WITH * WHERE CASE WHEN part.timed THEN 'timed' ELSE part.shape END = 'timed'
  // A weight depends on all the user's other edges, so each user's history is read whole.
  OPTIONAL MATCH (model)-[ranks:RANKS]->(target)
  WITH COLLECT { MATCH (via)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id) RETURN [via, link.weight] } AS links,
       coalesce(head([(part)-[fitted:FITTED]->(target) | fitted.baseline]), 0) AS baseline,
       coalesce(ranks.boost, 1) AS boost, coalesce(ranks.repeat, model.usualRepeat) AS repeat
  WITH *, [link IN links | link[0]] AS sources
  CALL (target, sources, baseline) {
    UNWIND sources + target AS via
    MATCH (user:User)-[r:RATED|GRAPHCF_EVENT]->(via) WHERE baseline = 0 RETURN user
  UNION
    WITH * WHERE baseline <> 0
    MATCH (user:User) USING INDEX user:User(userId) WHERE user.userId IS NOT NULL RETURN user
  }
  CALL (request, served, model, user) {  // One weighted edge for each of the user's items.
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
      WHEN kind[0] = 0 THEN event {.*, total: 1, times: 1}
      ELSE {
        total: run.total + event.amount,
        times: coalesce(run.times, 0) + CASE WHEN event.time = run.time THEN 0 ELSE 1 END,
        time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
      }
    END) AS run
    WHERE run.total > 0
    WITH item, type, {  // over the contexts
      rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
      times: sum(run.times),
      total: sum(run.total), time: max(run.time)
    } AS run
    WITH item, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
         max(run.rating) AS rating,
         max(CASE type WHEN 0 THEN [Inf, 1]
             ELSE [type, run.times] END) AS leading,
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
    ORDER BY weight <= 0, time IS NULL, time DESC  // The latest count most. Ties share a place.
    WITH collect(item {item, weight, has, time, times: leading[1]}) AS edges UNWIND range(0, size(edges) - 1) AS at
    WITH edges[at].time AS time, edges[at].weight > 0 AS counts, min(at) AS later, avg(at + 1) AS place,
         collect(edges[at]) AS moment UNWIND moment AS edge
    WITH *, CASE WHEN counts AND later < served.window THEN edge.weight ^ served.power * place ^ -served.recency END AS lead
    RETURN collect(CASE WHEN edge.has THEN edge.item END) AS seen, sqrt(sum(lead ^ 2)) AS norm,
           collect(edge {.*, lead, later, again: nullIf(edge.weight, 0) ^ served.power * place ^ -served.repeatRecency}) AS history
  }
  RETURN user, baseline * norm + reduce(sum = 0.0, own IN history | sum +
    CASE WHEN own.item = target THEN coalesce(repeat * own.again * own.times, 0) ELSE 0 END +
    CASE WHEN own.lead > 0 AND own.item IN sources
         THEN boost * own.lead * head([link IN links WHERE link[0] = own.item])[1] ELSE 0 END) AS amount
}
WITH * WHERE NOT user IN owners
WITH request, user.userId AS id, sum(part.weight * amount) AS score WHERE score > 0
WITH request, {id: id, score: score} AS entry ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS user, entry.score AS score
