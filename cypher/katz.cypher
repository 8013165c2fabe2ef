// Katz(depth=3): the weighted number of three-hop walks to each item. It needs no published model,
// and so it takes every event for a purchase, whatever its type.
//
// Parameters  $user
// Request     n; popularity: as in the method;
//             top and disliked: the highest rating and the highest that weighs nothing, which is a
//             quarter of the way up the scale. For counts leave both out; for events add
//             kind: 'unary'.
// Columns     item, title, score
WITH {n: 10, popularity: 0.5, top: 5, disliked: 2} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'disliked', 'kind', 'n', 'popularity', 'top'
] OR date('unknown option ' + name) IS NULL)
WITH request, request AS model
MATCH (user:User {userId: $user})
CALL (model, user) {  // you -> item
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    coalesce(model[toLower('event ' + coalesce(r.event, ''))],
      CASE WHEN model.worths IS NULL THEN 1 END) AS type,
    coalesce(r.countsAs, CASE model.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / 1,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
  WITH item, collect(CASE
    WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating}
    WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
      amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END}
  END) AS events
  WITH item, CASE WHEN size(events) < 2 THEN events ELSE COLLECT {  // in order of time
    UNWIND events AS e
    RETURN e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = model['event dislike'],
      e.amount < 0, e.rating } END AS events
  WITH *, CASE WHEN size(events) > 1 THEN [run IN [  // what is left of each type
    type IN [0] + range(coalesce(size(model.worths), 2) - 1, 1, -1) |
    reduce(run = {amount: 0}, e IN events | CASE  // A return or a dislike cancels the past.
      WHEN type <> e.type = model['event dislike'] AND e.amount > 0 THEN {amount: 0}
      WHEN NOT coalesce(e.type = type, false) THEN run
      WHEN run.amount + e.amount <= 0 THEN {amount: 0}
      WHEN e.amount < 0 THEN run {.*, amount: run.amount + e.amount}
      WHEN run.amount = 0 OR type = 0 THEN e  // the first event, or the latest rating
      ELSE e {.*, times: run.times + CASE WHEN -Inf < e.time = run.time THEN 0 ELSE 1 END,
        time: CASE WHEN run.time > e.time THEN run.time ELSE e.time END,
        amount: run.amount + e.amount} END)
  ] WHERE run.amount > 0] END AS runs
  WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0] ELSE [top IN runs | top {
    .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
    worth: reduce(sum = 0, run IN runs | sum + run.amount * coalesce(model.worths[run.type], 1))
  }][0] END AS edge
  WHERE edge IS NOT NULL
  WITH *, coalesce(edge.worth, edge.amount * coalesce(model.worths[edge.type], 1)) AS worth
  WITH *, CASE
    WHEN edge.rating <= model.disliked THEN 0.0
    WHEN edge.type = 0 THEN (edge.rating - model.disliked) / (model.top - model.disliked)
    WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  RETURN collect([item, weight]) AS own, collect(item) AS seen
}
CALL (model, own, seen) {
  UNWIND [edge IN own WHERE edge[1] > 0] AS edge
  WITH edge[0] AS item, edge[1] AS mass
  CALL (model, item) {  // item -> user
    MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH rater, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(model[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN model.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE model.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / 1,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH rater, collect(CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END}
    END) AS events
    WITH rater, CASE WHEN size(events) < 2 THEN events ELSE COLLECT {  // in order of time
      UNWIND events AS e
      RETURN e ORDER BY coalesce(e.r.graphcfMoment,
        CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
        e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = model['event dislike'],
        e.amount < 0, e.rating } END AS events
    WITH *, CASE WHEN size(events) > 1 THEN [run IN [  // what is left of each type
      type IN [0] + range(coalesce(size(model.worths), 2) - 1, 1, -1) |
      reduce(run = {amount: 0}, e IN events | CASE  // A return or a dislike cancels the past.
        WHEN type <> e.type = model['event dislike'] AND e.amount > 0 THEN {amount: 0}
        WHEN NOT coalesce(e.type = type, false) THEN run
        WHEN run.amount + e.amount <= 0 THEN {amount: 0}
        WHEN e.amount < 0 THEN run {.*, amount: run.amount + e.amount}
        WHEN run.amount = 0 OR type = 0 THEN e  // the first event, or the latest rating
        ELSE e {.*, times: run.times + CASE WHEN -Inf < e.time = run.time THEN 0 ELSE 1 END,
          time: CASE WHEN run.time > e.time THEN run.time ELSE e.time END,
          amount: run.amount + e.amount} END)
    ] WHERE run.amount > 0] END AS runs
    WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0] ELSE [top IN runs | top {
      .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
      worth: reduce(sum = 0, run IN runs | sum + run.amount * coalesce(model.worths[run.type], 1))
    }][0] END AS edge
    WHERE edge IS NOT NULL
    WITH *, coalesce(edge.worth, edge.amount * coalesce(model.worths[edge.type], 1)) AS worth
    WITH *, CASE
      WHEN edge.rating <= model.disliked THEN 0.0
      WHEN edge.type = 0 THEN (edge.rating - model.disliked) / (model.top - model.disliked)
      WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge
  WITH edge[0] AS rater, sum(mass * edge[1]) AS mass
  CALL (model, rater) {  // user -> item
    MATCH (rater)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH item, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(model[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN model.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE model.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / 1,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH item, collect(CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END}
    END) AS events
    WITH item, CASE WHEN size(events) < 2 THEN events ELSE COLLECT {  // in order of time
      UNWIND events AS e
      RETURN e ORDER BY coalesce(e.r.graphcfMoment,
        CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
        e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = model['event dislike'],
        e.amount < 0, e.rating } END AS events
    WITH *, CASE WHEN size(events) > 1 THEN [run IN [  // what is left of each type
      type IN [0] + range(coalesce(size(model.worths), 2) - 1, 1, -1) |
      reduce(run = {amount: 0}, e IN events | CASE  // A return or a dislike cancels the past.
        WHEN type <> e.type = model['event dislike'] AND e.amount > 0 THEN {amount: 0}
        WHEN NOT coalesce(e.type = type, false) THEN run
        WHEN run.amount + e.amount <= 0 THEN {amount: 0}
        WHEN e.amount < 0 THEN run {.*, amount: run.amount + e.amount}
        WHEN run.amount = 0 OR type = 0 THEN e  // the first event, or the latest rating
        ELSE e {.*, times: run.times + CASE WHEN -Inf < e.time = run.time THEN 0 ELSE 1 END,
          time: CASE WHEN run.time > e.time THEN run.time ELSE e.time END,
          amount: run.amount + e.amount} END)
    ] WHERE run.amount > 0] END AS runs
    WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0] ELSE [top IN runs | top {
      .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
      worth: reduce(sum = 0, run IN runs | sum + run.amount * coalesce(model.worths[run.type], 1))
    }][0] END AS edge
    WHERE edge IS NOT NULL
    WITH *, coalesce(edge.worth, edge.amount * coalesce(model.worths[edge.type], 1)) AS worth
    WITH *, CASE
      WHEN edge.rating <= model.disliked THEN 0.0
      WHEN edge.type = 0 THEN (edge.rating - model.disliked) / (model.top - model.disliked)
      WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([item, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge
  WITH edge[0] AS item, sum(mass * edge[1]) AS mass
  WHERE NOT item IN seen RETURN item, mass
}
CALL (model, item) {  // Popular items are held back.
  MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH rater, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    coalesce(model[toLower('event ' + coalesce(r.event, ''))],
      CASE WHEN model.worths IS NULL THEN 1 END) AS type,
    coalesce(r.countsAs, CASE model.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / 1,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
  WITH rater, collect(CASE
    WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating}
    WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
      amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END}
  END) AS events
  WITH rater, CASE WHEN size(events) < 2 THEN events ELSE COLLECT {  // in order of time
    UNWIND events AS e
    RETURN e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = model['event dislike'],
      e.amount < 0, e.rating } END AS events
  WITH *, CASE WHEN size(events) > 1 THEN [run IN [  // what is left of each type
    type IN [0] + range(coalesce(size(model.worths), 2) - 1, 1, -1) |
    reduce(run = {amount: 0}, e IN events | CASE  // A return or a dislike cancels the past.
      WHEN type <> e.type = model['event dislike'] AND e.amount > 0 THEN {amount: 0}
      WHEN NOT coalesce(e.type = type, false) THEN run
      WHEN run.amount + e.amount <= 0 THEN {amount: 0}
      WHEN e.amount < 0 THEN run {.*, amount: run.amount + e.amount}
      WHEN run.amount = 0 OR type = 0 THEN e  // the first event, or the latest rating
      ELSE e {.*, times: run.times + CASE WHEN -Inf < e.time = run.time THEN 0 ELSE 1 END,
        time: CASE WHEN run.time > e.time THEN run.time ELSE e.time END,
        amount: run.amount + e.amount} END)
  ] WHERE run.amount > 0] END AS runs
  WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0] ELSE [top IN runs | top {
    .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
    worth: reduce(sum = 0, run IN runs | sum + run.amount * coalesce(model.worths[run.type], 1))
  }][0] END AS edge
  WHERE edge IS NOT NULL
  WITH *, coalesce(edge.worth, edge.amount * coalesce(model.worths[edge.type], 1)) AS worth
  WITH *, CASE
    WHEN edge.rating <= model.disliked THEN 0.0
    WHEN edge.type = 0 THEN (edge.rating - model.disliked) / (model.top - model.disliked)
    WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
}
WITH *, mass / (1 + degree) ^ model.popularity AS score
WITH *, item.itemId AS id
WITH request, {id: id, score: score, item: item} AS entry
ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS item, entry.item.title AS title, entry.score AS score
