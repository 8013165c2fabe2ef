// A user's ratings or counts, as the model folds their events, highest first.
//
// Parameters  $model, $user
// Request     optional: context: {name: text}
// Columns     item, title, rating
WITH {} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'context'
] OR date('unknown option ' + name) IS NULL)
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL THEN true
  ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
CALL (*) {
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    coalesce(served[toLower('event ' + coalesce(r.event, ''))],
      CASE WHEN served.worths IS NULL THEN 1 END) AS type,
    coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / served.ticks,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
  WITH *, r.event AS name
  WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
    all(key IN coalesce(keys(request.context), [])
        WHERE toString(r[key]) = request.context[key]) AS fits
  WITH item, CASE
    WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
      context, fits}
    WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
      amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, name, context, fits}
  END AS e ORDER BY coalesce(e.r.graphcfMoment,
    CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
    e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
    e.amount < 0, e.rating
  WITH item, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
  CALL (served, events, kinds) {
    UNWIND kinds AS kind
    WITH kind[0] AS type, kind[1] AS context, [e IN events WHERE coalesce(e.fits, true)] AS fitting
    WITH type,
    reduce(run = {amount: 0}, e IN fitting | CASE  // A return or a dislike cancels the past.
      WHEN type <> e.type = served['event dislike'] AND e.amount > 0 THEN {amount: 0}
      WHEN NOT coalesce(e.type = type AND e.context = context, false) THEN run
      WHEN run.amount + e.amount <= 0 THEN {amount: 0}
      WHEN e.amount < 0 THEN run {.*, amount: run.amount + e.amount}
      WHEN run.amount = 0 OR type = 0 THEN e  // the first event, or the latest rating
      ELSE e {.*, times: run.times + CASE WHEN -Inf < e.time = run.time THEN 0 ELSE 1 END,
        time: CASE WHEN run.time > e.time THEN run.time ELSE e.time END,
        amount: run.amount + e.amount} END)
    AS run WHERE run.amount > 0
    WITH type, {
      type: type, amount: sum(run.amount), time: max(run.time), name: max(run.name),
      times: CASE type WHEN 0 THEN 1 ELSE sum(run.times) END,
      rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating))
    } AS run ORDER BY type <> 0, type DESC
    RETURN collect(run) AS runs
  }
  WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0] ELSE [top IN runs | top {
    .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
    worth: reduce(sum = 0, run IN runs | sum + run.amount * coalesce(served.worths[run.type], 1))
  }][0] END AS edge
  WHERE edge IS NOT NULL
  WITH *, coalesce(edge.worth, edge.amount * coalesce(served.worths[edge.type], 1)) AS worth
  WITH *, CASE edge.type WHEN 0 THEN 'rating' ELSE edge.name END AS name,
       coalesce(edge.rating, served.disliked + (served.top - served.disliked) *
                CASE WHEN worth > 1 THEN 1 ELSE log(1 + worth) / log(2) END,
                toFloat(edge.amount)) AS value
  WITH *, CASE WHEN served.halfLife IS NULL OR NOT -Inf < edge.time < served.now THEN 1.0
    WHEN edge.time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
    ELSE 0.5 ^ ((served.now - edge.time) / served.halfLife) END
    * CASE
      WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
      WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
      WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  RETURN item, value, name, CASE WHEN coalesce(served.dated, true)
    THEN nullIf(edge.time, -Inf) END AS time
}
RETURN item.itemId AS item, item.title AS title, value AS rating
ORDER BY value * 8388609 - (value * 8388609 - value) DESC, item
