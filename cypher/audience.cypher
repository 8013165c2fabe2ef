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
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL THEN true
  ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
CALL (request, served, model, target) {
  MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(target)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH rater, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    coalesce(served[toLower('event ' + coalesce(r.event, ''))],
      CASE WHEN served.worths IS NULL THEN 1 END) AS type,
    coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / served.ticks,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
  WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
    true AS fits
  WITH rater, CASE
    WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
      context, fits}
    WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
      amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
  END AS e ORDER BY coalesce(e.r.graphcfMoment,
    CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
    e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
    e.amount < 0, e.rating
  WITH rater, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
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
      WHEN target.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
      WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
      WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  RETURN collect(CASE WHEN coalesce(served.owned[edge.type], true) THEN rater END) AS owners,
         collect([rater, weight]) AS raters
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
    WITH user, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
      true AS fits
    WITH user, CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
        context, fits}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
    END AS e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating
    WITH user, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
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
        WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
        WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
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
  WITH item, reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f]
    * outward[f]) AS strength
  CALL (request, served, model, item) {
    MATCH (user:User)-[r:RATED|GRAPHCF_EVENT]->(item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH user, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
      true AS fits
    WITH user, CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
        context, fits}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
    END AS e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating
    WITH user, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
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
        WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
        WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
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
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
      RETURN [via, link.weight] } AS links,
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
  // Fold the user's events into one weighted edge for each item.
  CALL (request, served, model, user) {
    MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
    WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
      true AS fits
    WITH item, CASE
      WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
        context, fits}
      WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
        amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, context, fits}
    END AS e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating
    WITH item, collect(e) AS events, collect(DISTINCT [e.type, e.context]) AS kinds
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
        WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
        WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
        WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
          ELSE log(1 + worth) / log(2) END AS weight
    WITH item {item, weight, has: coalesce(served.owned[edge.type], true),
      times: edge.times, time: CASE WHEN coalesce(served.dated, true)
        THEN nullIf(edge.time, -Inf) END} AS own
    WITH own, CASE WHEN own.weight > 0 THEN -coalesce(own.time, -Inf) END AS age ORDER BY age
    RETURN collect(own) AS edges, collect(CASE WHEN own.has THEN own.item END) AS seen,
      collect(age) AS ages
  }
  CALL (request, served, edges, ages) {  // The latest count most. Ties share a place.
    UNWIND range(0, size(edges) - 1) AS at
    WITH at, edges[at] AS own, ages[at] AS age
    WITH age, min(at) AS later, avg(at + 1) AS place, collect(own) AS tied
    UNWIND tied AS own
    WITH *, nullIf(own.weight, 0) ^ served.power AS weight
    WITH *, CASE WHEN later < served.window THEN weight * place ^ -served.recency END AS lead
    RETURN sqrt(sum(lead ^ 2)) AS norm,
      collect(own {.*, lead, later, again: weight * place ^ -served.repeatRecency}) AS history
  }
  RETURN user, baseline * norm + reduce(sum = 0.0, own IN history | sum +
    CASE WHEN own.item = target THEN coalesce(repeat * own.again * own.times, 0) ELSE 0 END +
    CASE WHEN own.lead > 0 AND own.item IN sources
         THEN boost * own.lead * head([link IN links WHERE link[0] = own.item])[1]
           ELSE 0 END) AS amount
}
WITH * WHERE NOT user IN owners
WITH request, user.userId AS id, sum(part.weight * amount) AS score WHERE score > 0
WITH request, {id: id, score: score} AS entry
ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..coalesce(request.n, 10)] AS entry
RETURN entry.id AS user, entry.score AS score
