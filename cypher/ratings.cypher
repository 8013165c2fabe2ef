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
MATCH (served:GraphcfModel {name: $model})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, user, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
CALL (*) {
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
  RETURN item, value, time, leading
}
RETURN item.itemId AS item, item.title AS title, value AS rating
ORDER BY value * 8388609 - (value * 8388609 - value) DESC, item
