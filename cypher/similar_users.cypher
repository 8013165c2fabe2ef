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
    MATCH (start)-[r:RATED|GRAPHCF_EVENT]->(shared:Item)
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
              WHEN shared.itemId IN served.ignored THEN 0.0
              WHEN rating <= served.disliked THEN 0.0
              WHEN rating IS NOT NULL
                THEN (rating - served.disliked) / (served.top - served.disliked)
              WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([shared, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  UNWIND edges AS edge WITH edge[0] AS shared, edge[1] / norm AS unit
  CALL (request, served, model, shared) {
    MATCH (other:User)-[r:RATED|GRAPHCF_EVENT]->(shared)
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
              WHEN shared.itemId IN served.ignored THEN 0.0
              WHEN rating <= served.disliked THEN 0.0
              WHEN rating IS NOT NULL
                THEN (rating - served.disliked) / (served.top - served.disliked)
              WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([other, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  UNWIND edges AS edge WITH edge[0] AS other, sum(unit * edge[1]) AS product WHERE other <> start
  CALL (request, served, model, other) {
    MATCH (other)-[r:RATED|GRAPHCF_EVENT]->(far:Item)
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
              WHEN far.itemId IN served.ignored THEN 0.0
              WHEN rating <= served.disliked THEN 0.0
              WHEN rating IS NOT NULL
                THEN (rating - served.disliked) / (served.top - served.disliked)
              WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0 RETURN collect([far, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  RETURN other, product / norm AS score
}
WITH *, other.userId AS id
WITH request, {id: id, score: score} AS entry ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS user, entry.score AS score
