// PageRank(depth=3): the chance that three random hops end on each item. It needs no published model,
// and so it takes every event for a purchase, whatever its type.
//
// Parameters  $user
// Request     n; popularity and restart: as in the method;
//             top and disliked: the highest rating and the highest that weighs nothing, which is a
//             quarter of the way up the scale. For counts leave both out; for events add kind: 'unary'.
// Columns     item, title, score
WITH {n: 10, popularity: 0.4, restart: 0.7, top: 5, disliked: 2} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'disliked', 'kind', 'n', 'popularity', 'restart', 'top'
] OR date('unknown option ' + name) IS NULL)
WITH request, request AS model
MATCH (user:User {userId: $user})
CALL (model, user) {  // you -> item
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, r.graphcfMoment AS moment,
       CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
       coalesce(toFloatOrNull(r.timestamp) / 1,
         datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
  WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
               ELSE coalesce(model[toLower('event ' + coalesce(r.event, ''))],
                             CASE WHEN model.worths IS NULL THEN 1 END) END AS type,
       CASE WHEN rating IS NULL
            THEN coalesce(r.countsAs,
                          CASE WHEN model.kind = 'unary' THEN 1
                               WHEN model.top IS NULL THEN toFloat(r.rating) END,
                          CASE WHEN r.event IS NOT NULL THEN 1 END)
            WHEN NOT isNaN(rating) THEN 1 END AS amount
  WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
  WITH item, moment, time, rating, abs(type) AS type,
       CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
       type = model['event dislike'] AS dislike
  ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                    time, -Inf),
           coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
  WITH item, collect(DISTINCT type) AS kinds, collect({
    kind: type, amount: amount, time: time, dislike: dislike, rating: rating
  }) AS events
  UNWIND kinds AS kind
  WITH item, kind AS type, reduce(run = {total: 0}, event IN events | CASE
    // A dislike or a return cancels only what came before it. The latest rating counts.
    WHEN event.dislike AND event.amount > 0 AND kind <> model['event dislike']
      THEN {total: 0}
    WHEN event.kind <> kind THEN run
    WHEN run.total + event.amount <= 0 THEN {total: 0}
    WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
    WHEN kind = 0 THEN event {.*, total: 1}
    ELSE {
      total: run.total + event.amount,
      time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
    }
  END) AS run
  WHERE run.total > 0
  WITH item, null AS time,
       max(run.rating) AS rating,
       max(coalesce(model.owned[type], true)) AS has,
       sum(run.total * coalesce(model.worths[type], 1)) AS worth
  WITH *, CASE
            WHEN rating <= model.disliked THEN 0.0
            WHEN rating IS NOT NULL
              THEN (rating - model.disliked) / (model.top - model.disliked)
            WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0
            ELSE log(1 + worth) / log(2) END AS weight
  RETURN collect([item, weight]) AS own, collect(item) AS seen,
         sum(CASE WHEN weight > 0 THEN weight END) AS total
}
CALL (model, own, seen, total) {
  UNWIND [edge IN own WHERE edge[1] > 0] AS edge WITH edge[0] AS item, edge[1] / total AS mass
  CALL (model, item) {  // item -> user
    MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH rater, r, r.graphcfMoment AS moment,
         CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
         coalesce(toFloatOrNull(r.timestamp) / 1,
           datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
    WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
                 ELSE coalesce(model[toLower('event ' + coalesce(r.event, ''))],
                               CASE WHEN model.worths IS NULL THEN 1 END) END AS type,
         CASE WHEN rating IS NULL
              THEN coalesce(r.countsAs,
                            CASE WHEN model.kind = 'unary' THEN 1
                                 WHEN model.top IS NULL THEN toFloat(r.rating) END,
                            CASE WHEN r.event IS NOT NULL THEN 1 END)
              WHEN NOT isNaN(rating) THEN 1 END AS amount
    WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
    WITH rater, moment, time, rating, abs(type) AS type,
         CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
         type = model['event dislike'] AS dislike
    ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                      time, -Inf),
             coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
    WITH rater, collect(DISTINCT type) AS kinds, collect({
      kind: type, amount: amount, time: time, dislike: dislike, rating: rating
    }) AS events
    UNWIND kinds AS kind
    WITH rater, kind AS type, reduce(run = {total: 0}, event IN events | CASE
      // A dislike or a return cancels only what came before it. The latest rating counts.
      WHEN event.dislike AND event.amount > 0 AND kind <> model['event dislike']
        THEN {total: 0}
      WHEN event.kind <> kind THEN run
      WHEN run.total + event.amount <= 0 THEN {total: 0}
      WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
      WHEN kind = 0 THEN event {.*, total: 1}
      ELSE {
        total: run.total + event.amount,
        time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
      }
    END) AS run
    WHERE run.total > 0
    WITH rater, null AS time,
         max(run.rating) AS rating,
         max(coalesce(model.owned[type], true)) AS has,
         sum(run.total * coalesce(model.worths[type], 1)) AS worth
    WITH *, CASE
              WHEN rating <= model.disliked THEN 0.0
              WHEN rating IS NOT NULL
                THEN (rating - model.disliked) / (model.top - model.disliked)
              WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge WITH edge[0] AS rater, sum(mass * edge[1] / degree) AS mass
  CALL (model, rater) {  // user -> item
    MATCH (rater)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH item, r, r.graphcfMoment AS moment,
         CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
         coalesce(toFloatOrNull(r.timestamp) / 1,
           datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
    WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
                 ELSE coalesce(model[toLower('event ' + coalesce(r.event, ''))],
                               CASE WHEN model.worths IS NULL THEN 1 END) END AS type,
         CASE WHEN rating IS NULL
              THEN coalesce(r.countsAs,
                            CASE WHEN model.kind = 'unary' THEN 1
                                 WHEN model.top IS NULL THEN toFloat(r.rating) END,
                            CASE WHEN r.event IS NOT NULL THEN 1 END)
              WHEN NOT isNaN(rating) THEN 1 END AS amount
    WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
    WITH item, moment, time, rating, abs(type) AS type,
         CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
         type = model['event dislike'] AS dislike
    ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                      time, -Inf),
             coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
    WITH item, collect(DISTINCT type) AS kinds, collect({
      kind: type, amount: amount, time: time, dislike: dislike, rating: rating
    }) AS events
    UNWIND kinds AS kind
    WITH item, kind AS type, reduce(run = {total: 0}, event IN events | CASE
      // A dislike or a return cancels only what came before it. The latest rating counts.
      WHEN event.dislike AND event.amount > 0 AND kind <> model['event dislike']
        THEN {total: 0}
      WHEN event.kind <> kind THEN run
      WHEN run.total + event.amount <= 0 THEN {total: 0}
      WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
      WHEN kind = 0 THEN event {.*, total: 1}
      ELSE {
        total: run.total + event.amount,
        time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
      }
    END) AS run
    WHERE run.total > 0
    WITH item, null AS time,
         max(run.rating) AS rating,
         max(coalesce(model.owned[type], true)) AS has,
         sum(run.total * coalesce(model.worths[type], 1)) AS worth
    WITH *, CASE
              WHEN rating <= model.disliked THEN 0.0
              WHEN rating IS NOT NULL
                THEN (rating - model.disliked) / (model.top - model.disliked)
              WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([item, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge WITH edge[0] AS item, sum(mass * edge[1] / degree) AS mass
  WHERE NOT item IN seen RETURN item, mass
}
CALL (model, item) {  // Popular items are held back.
  MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH rater, r, r.graphcfMoment AS moment,
       CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
       coalesce(toFloatOrNull(r.timestamp) / 1,
         datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time
  WITH *, CASE WHEN rating IS NOT NULL THEN 0  // all ratings have one type
               ELSE coalesce(model[toLower('event ' + coalesce(r.event, ''))],
                             CASE WHEN model.worths IS NULL THEN 1 END) END AS type,
       CASE WHEN rating IS NULL
            THEN coalesce(r.countsAs,
                          CASE WHEN model.kind = 'unary' THEN 1
                               WHEN model.top IS NULL THEN toFloat(r.rating) END,
                          CASE WHEN r.event IS NOT NULL THEN 1 END)
            WHEN NOT isNaN(rating) THEN 1 END AS amount
  WHERE type IS NOT NULL AND abs(amount) > 0  // an unknown type or a quantity of 0 says nothing
  WITH rater, moment, time, rating, abs(type) AS type,
       CASE WHEN type < 0 THEN -abs(amount) ELSE amount END AS amount,
       type = model['event dislike'] AS dislike
  ORDER BY coalesce(moment, CASE WHEN time % 86400 = 0 AND time > 1e8 THEN time + 43200 END,
                    time, -Inf),
           coalesce(time, -Inf), moment IS NOT NULL, dislike, amount < 0, rating
  WITH rater, collect(DISTINCT type) AS kinds, collect({
    kind: type, amount: amount, time: time, dislike: dislike, rating: rating
  }) AS events
  UNWIND kinds AS kind
  WITH rater, kind AS type, reduce(run = {total: 0}, event IN events | CASE
    // A dislike or a return cancels only what came before it. The latest rating counts.
    WHEN event.dislike AND event.amount > 0 AND kind <> model['event dislike']
      THEN {total: 0}
    WHEN event.kind <> kind THEN run
    WHEN run.total + event.amount <= 0 THEN {total: 0}
    WHEN event.amount < 0 THEN run {.*, total: run.total + event.amount}
    WHEN kind = 0 THEN event {.*, total: 1}
    ELSE {
      total: run.total + event.amount,
      time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
    }
  END) AS run
  WHERE run.total > 0
  WITH rater, null AS time,
       max(run.rating) AS rating,
       max(coalesce(model.owned[type], true)) AS has,
       sum(run.total * coalesce(model.worths[type], 1)) AS worth
  WITH *, CASE
            WHEN rating <= model.disliked THEN 0.0
            WHEN rating IS NOT NULL
              THEN (rating - model.disliked) / (model.top - model.disliked)
            WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0
            ELSE log(1 + worth) / log(2) END AS weight
  WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
}
WITH *, model.restart * (1 - model.restart) ^ 3 * mass / (1 + degree) ^ model.popularity AS score
WITH *, item.itemId AS id
WITH request, {id: id, score: score, item: item} AS entry ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS item, entry.item.title AS title, entry.score AS score
