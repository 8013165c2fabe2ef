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
  MATCH (user)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
  WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / served.ticks,
                datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
       CASE WHEN CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN served[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
       r.event AS event,
       [name IN served.contexts | r[name]] AS context,
       all(name IN coalesce(keys(request.context), []) WHERE toString(r[name]) = request.context[name]) AS fits,
       coalesce(r.countsAs, CASE WHEN served.kind = 'unary' THEN 1 WHEN served.top IS NULL THEN toFloat(r.rating) END,
                CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount)) AND coalesce(fits, true)
  WITH item, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
       context, fits,
       max(CASE WHEN coalesce(type >= 0, true) THEN event END) AS event,
       max([time IS NOT NULL, time, rating])[2] AS rating,
       count(DISTINCT CASE WHEN type = 0 THEN 0 WHEN type < 0 OR amount <= 0 THEN null ELSE coalesce(time, r) END) AS times
  WHERE type = 0 OR total > 0 OR total = 0 = times
  WITH item, type, sum(total) AS total, max(time) AS time, CASE type WHEN 0 THEN 1 ELSE sum(times) END AS times, max(event) AS event,
       coalesce(avg(CASE WHEN fits THEN rating END), avg(rating)) AS rating
  WITH item, max(CASE WHEN coalesce(served.dated, true) THEN time END) AS time, max(coalesce(served.owned[type], true)) AS has, max(rating) AS rating,
       sum(total * coalesce(served.worths[type], 1)) AS worth,
       max([CASE type WHEN 0 THEN Inf ELSE coalesce(type, served.otherEvent) END, times, total,
            CASE type WHEN 0 THEN 'rating' ELSE event END]) AS leading
  WITH *, coalesce(rating, served.disliked + (served.top - served.disliked) *
                   CASE WHEN worth > 1 THEN 1 ELSE log(1 + worth) / log(2) END, toFloat(leading[2])) AS value
  WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
               WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife) ELSE 1.0 END *
          CASE WHEN item.itemId IN served.ignored OR rating <= served.disliked THEN 0.0
               WHEN rating IS NOT NULL THEN (rating - served.disliked) / (served.top - served.disliked)
               WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  RETURN item, value, time, leading
}
RETURN item.itemId AS item, item.title AS title, value AS rating
ORDER BY value * 8388609 - (value * 8388609 - value) DESC, item
