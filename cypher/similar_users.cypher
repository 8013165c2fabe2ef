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
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL THEN true
  ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
MATCH (start:User {userId: $user}) USING INDEX SEEK start:User(userId)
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
    WITH shared, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
      true AS fits
    WITH shared, CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
        context, fits}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
    END AS e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating
    WITH shared, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
    CALL (served, events, kinds) {
      UNWIND kinds AS kind
      WITH kind[0] AS type, kind[1] AS context,
        [e IN events WHERE coalesce(e.fits, true)] AS fitting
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
        type: type, amount: sum(run.amount), time: max(run.time),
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
    WITH *, CASE WHEN served.halfLife IS NULL OR NOT -Inf < edge.time < served.now THEN 1.0
      WHEN edge.time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
      ELSE 0.5 ^ ((served.now - edge.time) / served.halfLife) END
      * CASE
        WHEN shared.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
        WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
        WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
          ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0
    RETURN collect([shared, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  UNWIND edges AS edge
  WITH edge[0] AS shared, edge[1] / norm AS unit
  CALL (request, served, model, shared) {
    MATCH (other:User)-[r:RATED|GRAPHCF_EVENT]->(shared)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH other, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
      true AS fits
    WITH other, CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
        context, fits}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
    END AS e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating
    WITH other, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
    CALL (served, events, kinds) {
      UNWIND kinds AS kind
      WITH kind[0] AS type, kind[1] AS context,
        [e IN events WHERE coalesce(e.fits, true)] AS fitting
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
        type: type, amount: sum(run.amount), time: max(run.time),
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
    WITH *, CASE WHEN served.halfLife IS NULL OR NOT -Inf < edge.time < served.now THEN 1.0
      WHEN edge.time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
      ELSE 0.5 ^ ((served.now - edge.time) / served.halfLife) END
      * CASE
        WHEN shared.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
        WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
        WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
          ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0
    RETURN collect([other, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  UNWIND edges AS edge
  WITH edge[0] AS other, sum(unit * edge[1]) AS product WHERE other <> start
  CALL (request, served, model, other) {
    MATCH (other)-[r:RATED|GRAPHCF_EVENT]->(far:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH far, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
      true AS fits
    WITH far, CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
        context, fits}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
    END AS e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating
    WITH far, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
    CALL (served, events, kinds) {
      UNWIND kinds AS kind
      WITH kind[0] AS type, kind[1] AS context,
        [e IN events WHERE coalesce(e.fits, true)] AS fitting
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
        type: type, amount: sum(run.amount), time: max(run.time),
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
    WITH *, CASE WHEN served.halfLife IS NULL OR NOT -Inf < edge.time < served.now THEN 1.0
      WHEN edge.time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
      ELSE 0.5 ^ ((served.now - edge.time) / served.halfLife) END
      * CASE
        WHEN far.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
        WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
        WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
          ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0
    RETURN collect([far, weight]) AS edges, sqrt(sum(weight ^ 2)) AS norm
  }
  RETURN other, product / norm AS score
}
WITH *, other.userId AS id
WITH request, {id: id, score: score} AS entry
ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS user, entry.score AS score
