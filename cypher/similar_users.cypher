// The users most like a user: their links or, if the model has none between users, the cosine of
// their edges' weights, which reads much of the graph.
//
// Parameters  $model, $user
// Request     n
// Columns     user, score
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'n'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (start:User {userId: $user}) USING INDEX SEEK start:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, start, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarUsers IS NOT NULL
CALL (*) {
  WITH * WHERE coalesce(part.similarUsers, 'cosine') = 'outgoing'
  MATCH (start)-[link:SIMILAR]->(other) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN other, link.weight AS score
UNION ALL
  WITH * WHERE coalesce(part.similarUsers, 'cosine') = 'cosine'
  CALL (request, served, model, start) {
    MATCH (start)-[r:RATED]->(shared:Item) WHERE r.graphcfReplaced IS NULL
    WITH shared, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / served.ticks,
                  datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
         CASE WHEN CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN served[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
         [name IN served.contexts | r[name]] AS context,
         true AS fits,
         coalesce(r.countsAs, CASE WHEN served.kind = 'unary' THEN 1 WHEN served.top IS NULL THEN toFloat(r.rating) END,
                  CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount)) AND coalesce(fits, true)
    WITH shared, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
         context, fits,
         max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
    WHERE type = 0 OR total > 0 OR most = 0
    WITH shared, type, sum(total) AS total, max(time) AS time,
         coalesce(avg(CASE WHEN fits THEN rating END), avg(rating)) AS rating
    WITH shared, max(CASE WHEN coalesce(served.dated, true) THEN time END) AS time, max(coalesce(served.owned[type], true)) AS has, max(rating) AS rating,
         sum(total * coalesce(served.worths[type], 1)) AS worth
    WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                 WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife) ELSE 1.0 END *
            CASE WHEN shared.itemId IN served.ignored OR rating <= served.disliked THEN 0.0
                 WHEN rating IS NOT NULL THEN (rating - served.disliked) / (served.top - served.disliked)
                 WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([shared, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  UNWIND edges AS edge WITH edge[0] AS shared, edge[1] / norm AS unit
  CALL (request, served, model, shared) {
    MATCH (other:User)-[r:RATED]->(shared) WHERE r.graphcfReplaced IS NULL
    WITH other, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / served.ticks,
                  datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
         CASE WHEN CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN served[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
         [name IN served.contexts | r[name]] AS context,
         true AS fits,
         coalesce(r.countsAs, CASE WHEN served.kind = 'unary' THEN 1 WHEN served.top IS NULL THEN toFloat(r.rating) END,
                  CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount)) AND coalesce(fits, true)
    WITH other, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
         context, fits,
         max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
    WHERE type = 0 OR total > 0 OR most = 0
    WITH other, type, sum(total) AS total, max(time) AS time,
         coalesce(avg(CASE WHEN fits THEN rating END), avg(rating)) AS rating
    WITH other, max(CASE WHEN coalesce(served.dated, true) THEN time END) AS time, max(coalesce(served.owned[type], true)) AS has, max(rating) AS rating,
         sum(total * coalesce(served.worths[type], 1)) AS worth
    WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                 WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife) ELSE 1.0 END *
            CASE WHEN shared.itemId IN served.ignored OR rating <= served.disliked THEN 0.0
                 WHEN rating IS NOT NULL THEN (rating - served.disliked) / (served.top - served.disliked)
                 WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([other, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  UNWIND edges AS edge WITH edge[0] AS other, sum(unit * edge[1]) AS product WHERE other <> start
  CALL (request, served, model, other) {
    MATCH (other)-[r:RATED]->(far:Item) WHERE r.graphcfReplaced IS NULL
    WITH far, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating, coalesce(toFloatOrNull(r.timestamp) / served.ticks,
                  datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3) AS time,
         CASE WHEN CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NULL THEN served[toLower('event ' + coalesce(r.event, ''))] ELSE 0 END AS type,
         [name IN served.contexts | r[name]] AS context,
         true AS fits,
         coalesce(r.countsAs, CASE WHEN served.kind = 'unary' THEN 1 WHEN served.top IS NULL THEN toFloat(r.rating) END,
                  CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(coalesce(rating, amount)) AND coalesce(fits, true)
    WITH far, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
         context, fits,
         max([time IS NOT NULL, time, rating])[2] AS rating, max(abs(amount)) AS most
    WHERE type = 0 OR total > 0 OR most = 0
    WITH far, type, sum(total) AS total, max(time) AS time,
         coalesce(avg(CASE WHEN fits THEN rating END), avg(rating)) AS rating
    WITH far, max(CASE WHEN coalesce(served.dated, true) THEN time END) AS time, max(coalesce(served.owned[type], true)) AS has, max(rating) AS rating,
         sum(total * coalesce(served.worths[type], 1)) AS worth
    WITH *, CASE WHEN time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
                 WHEN time < served.now THEN 0.5 ^ ((served.now - time) / served.halfLife) ELSE 1.0 END *
            CASE WHEN far.itemId IN served.ignored OR rating <= served.disliked THEN 0.0
                 WHEN rating IS NOT NULL THEN (rating - served.disliked) / (served.top - served.disliked)
                 WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([far, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  RETURN other, product / norm AS score
}
WITH *, other.userId AS id
WITH request, {id: id, score: score} AS entry ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS user, entry.score AS score
