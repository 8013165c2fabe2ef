// Katz(depth=3): the weighted number of three-hop walks to each item. It needs no published model,
// and so it takes every event for a purchase, whatever its type.
//
// Parameters  $user
// Request     n; popularity: as in the method;
//             top and disliked: the highest rating and the highest that weighs nothing, which is a
//             quarter of the way up the scale. For counts leave both out; for events add kind: 'unary'.
// Columns     item, title, score
WITH {n: 10, popularity: 0.5, top: 5, disliked: 2} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'disliked', 'kind', 'n', 'popularity', 'top'
] OR date('unknown option ' + name) IS NULL)
WITH request, request AS model
MATCH (user:User {userId: $user})
CALL (model, user) {  // you -> item
  MATCH (user)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
  WITH item, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / 1,
                datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
       CASE WHEN CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN model[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
       coalesce(r.countsAs, CASE WHEN model.kind = 'unary' THEN 1 WHEN model.top IS NULL THEN toFloat(r.rating) END,
                CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount))
  WITH item, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
       max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
  WHERE type = 0 OR total > 0 OR most = 0
  WITH item, null AS time, max(coalesce(model.owned[type], true)) AS has, max(rating) AS rating,
       sum(total * coalesce(model.worths[type], 1)) AS worth
  WITH *, CASE WHEN rating <= model.disliked THEN 0.0
               WHEN rating IS NOT NULL THEN (rating - model.disliked) / (model.top - model.disliked)
               WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  RETURN collect([item, weight]) AS own, collect(item) AS seen
}
CALL (model, own, seen) {
  UNWIND [edge IN own WHERE edge[1] > 0] AS edge WITH edge[0] AS item, edge[1] AS mass
  CALL (model, item) {  // item -> user
    MATCH (rater:User)-[r:RATED]->(item) WHERE r.graphcfReplaced IS NULL
    WITH rater, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / 1,
                  datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
         CASE WHEN CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN model[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
         coalesce(r.countsAs, CASE WHEN model.kind = 'unary' THEN 1 WHEN model.top IS NULL THEN toFloat(r.rating) END,
                  CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount))
    WITH rater, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
         max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
    WHERE type = 0 OR total > 0 OR most = 0
    WITH rater, null AS time, max(coalesce(model.owned[type], true)) AS has, max(rating) AS rating,
         sum(total * coalesce(model.worths[type], 1)) AS worth
    WITH *, CASE WHEN rating <= model.disliked THEN 0.0
                 WHEN rating IS NOT NULL THEN (rating - model.disliked) / (model.top - model.disliked)
                 WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge WITH edge[0] AS rater, sum(mass * edge[1]) AS mass
  CALL (model, rater) {  // user -> item
    MATCH (rater)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
    WITH item, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / 1,
                  datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
         CASE WHEN CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN model[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
         coalesce(r.countsAs, CASE WHEN model.kind = 'unary' THEN 1 WHEN model.top IS NULL THEN toFloat(r.rating) END,
                  CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount))
    WITH item, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
         max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
    WHERE type = 0 OR total > 0 OR most = 0
    WITH item, null AS time, max(coalesce(model.owned[type], true)) AS has, max(rating) AS rating,
         sum(total * coalesce(model.worths[type], 1)) AS worth
    WITH *, CASE WHEN rating <= model.disliked THEN 0.0
                 WHEN rating IS NOT NULL THEN (rating - model.disliked) / (model.top - model.disliked)
                 WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([item, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge WITH edge[0] AS item, sum(mass * edge[1]) AS mass
  WHERE NOT item IN seen RETURN item, mass
}
CALL (model, item) {  // Popular items are held back.
  MATCH (rater:User)-[r:RATED]->(item) WHERE r.graphcfReplaced IS NULL
  WITH rater, r, CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / 1,
                datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
       CASE WHEN CASE WHEN model.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN model[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
       coalesce(r.countsAs, CASE WHEN model.kind = 'unary' THEN 1 WHEN model.top IS NULL THEN toFloat(r.rating) END,
                CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount))
  WITH rater, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
       max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
  WHERE type = 0 OR total > 0 OR most = 0
  WITH rater, null AS time, max(coalesce(model.owned[type], true)) AS has, max(rating) AS rating,
       sum(total * coalesce(model.worths[type], 1)) AS worth
  WITH *, CASE WHEN rating <= model.disliked THEN 0.0
               WHEN rating IS NOT NULL THEN (rating - model.disliked) / (model.top - model.disliked)
               WHEN worth > 1 AND model.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
}
WITH *, mass / (1 + degree) ^ model.popularity AS score
WITH *, item.itemId AS id
WITH request, {id: id, score: score, item: item} AS entry ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS item, entry.item.title AS title, entry.score AS score
