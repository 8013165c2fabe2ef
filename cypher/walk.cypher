// The best items of a published walk (pagerank, katz or itemrank), at the depth it was fitted with.
//
// Parameters  $model, and $user (null with a history, `from` or `to`)
// Request     n: null for all. Optional: history, session, repeats, context and without, as in
//             recommend.cypher
//             from: an item's id, for the items that a walk from it reaches
//             to: an item's id, for the users for whom it scores highest
//             whole: true, to keep what is hidden or already had
//             edges: true, to list each item's raters, their ratings, and how old those are
// Columns     id, title, score, part, raters, ratings, ages
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'context', 'edges', 'from', 'history', 'n', 'repeats', 'session', 'to', 'whole', 'without'
] OR date('unknown option ' + name) IS NULL)
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL THEN true
  ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
OPTIONAL MATCH (single:Item {itemId: coalesce(request.from, request.to)})
  USING INDEX SEEK single:Item(itemId)
// Fold the user's events into one weighted edge for each item.
CALL (request, served, model, user) {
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
      all(key IN coalesce(keys(request.context), [])
          WHERE toString(r[key]) = request.context[key]) AS fits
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
    WITH * WHERE NOT item.itemId IN coalesce(request.without, [])
      AND NOT item.itemId IN [entry IN coalesce(coalesce(request.history, request.session), []) |
      CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END]
    RETURN item {item, weight, has: coalesce(served.owned[edge.type], true),
      times: edge.times, time: CASE WHEN coalesce(served.dated, true)
        THEN nullIf(edge.time, -Inf) END} AS own
  UNION ALL  // What the request names comes after all of them.
    UNWIND range(0, coalesce(size(coalesce(request.history, request.session)), 0) - 1) AS at
    WITH at, coalesce(request.history, request.session)[at] AS entry
    WITH CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END AS id, at,
         toFloat(coalesce(CASE WHEN entry IS :: MAP THEN entry.rating END, served.top, 1)) AS value
    MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
    WHERE NOT id IN coalesce(request.without, [])
    WITH item, max(at) AS at, max([at, value])[1] AS last, sum(value) AS worth
    WITH item, worth, CASE WHEN served.top IS NOT NULL THEN {type: 0, rating: last} END AS edge,
         2.0 ^ 52 + CASE WHEN request.session IS NULL THEN 0 ELSE at END AS time
    WITH item, time, coalesce(edge.rating, worth) AS value,
         CASE
           WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
           WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
           WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
             ELSE log(1 + worth) / log(2) END AS weight
    RETURN item {item, weight, time, has: true, times: 1} AS own
  }
  RETURN collect(own) AS history, collect(CASE WHEN own.has THEN own.item END) AS seen
}
WITH request, served, model, CASE WHEN single IS NULL THEN history
  ELSE [{item: single, weight: 1}] END AS history,
     CASE WHEN single IS NULL THEN seen ELSE [single] END AS seen, single IS NOT NULL AS single
WITH *, reduce(sum = 0.0, own IN history | sum + own.weight) AS total
MATCH (model)-[:HAS_PART]->(part {shape: 'walk'}) WHERE part.weight <> 0
WITH request, served, model, part, seen,
  [own IN history WHERE own.weight > 0 | {item: own.item, mass:
       CASE WHEN single THEN 1.0 WHEN part.rule = 'every' THEN part.first * own.weight
            ELSE part.first * own.weight / total END}] AS start

CALL (*) {
  // Widen the circle a step at a time, until it holds the raters of every item within reach.
  UNWIND reduce(circle = [], step IN range(0, part.steps) | COLLECT {
    UNWIND [first IN start | first.item] + COLLECT {
      UNWIND circle AS near
      MATCH (near)-[r:RATED|GRAPHCF_EVENT]->(theirs:Item) RETURN DISTINCT theirs
    } AS inside
    MATCH (far:User)-[r:RATED|GRAPHCF_EVENT]->(inside) RETURN DISTINCT far
  }) AS rater

  // Fold each of their events once. Between co-rated items, every rater counts as 1.
  CALL (request, served, model, rater) {
    MATCH (rater)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
      coalesce(served[toLower('event ' + coalesce(r.event, ''))],
        CASE WHEN served.worths IS NULL THEN 1 END) AS type,
      coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
        CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
      coalesce(toFloatOrNull(r.timestamp) / served.ticks,
      datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3,
        -Inf) AS time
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
        WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
          ELSE log(1 + worth) / log(2) END AS weight
    WHERE weight > 0
    RETURN collect([item, weight, value, CASE WHEN coalesce(served.dated, true)
      THEN nullIf(edge.time, -Inf) END]) AS rated,
           sum(weight) AS degree
  }
  WITH collect(CASE WHEN degree > 0
    THEN {id: rater.userId, rated: rated, degree: degree} END) AS raters

  // Number the users and the items, and list the edges of each as [the other end, weight].
  CALL (part, start, raters) {
    CALL (start, raters) {
      UNWIND range(0, size(raters) - 1) AS at
      WITH at, raters[at].rated AS rated
      UNWIND rated AS edge
      RETURN edge[0] AS item, [at] + edge[1..] AS edge, size(rated) - 1 AS others, 0.0 AS mass
    UNION ALL
      UNWIND start AS first RETURN first.item AS item, null AS edge, 0 AS others, first.mass AS mass
    }
    WITH item, collect(edge) AS edges, sum(edge[1]) AS degree, sum(others) AS others,
      sum(mass) AS mass
    WITH item, edges, degree, mass,
         CASE part.rule WHEN 'every' THEN 1 WHEN 'random' THEN degree ELSE others END AS ways
    RETURN collect({node: item, edges: edges, mass: mass, leave: CASE WHEN ways > 0 THEN 1.0 / ways
      ELSE 0.0 END,
                    gain: part.scale / (1 + degree) ^ part.popularity}) AS items
  }
  CALL (items) {
    UNWIND range(0, size(items) - 1) AS at
    UNWIND items[at].edges AS edge
    WITH edge[0] AS number, collect([at, edge[1]]) AS edges ORDER BY number
    RETURN collect(edges) AS lists
  }
  WITH items, part.rule = 'co-rated' AS corated, part.decay AS decay,
       [at IN range(0, size(raters) - 1) |
         {id: raters[at].id, degree: raters[at].degree, edges: lists[at]}] AS users

  // start + decay * step(start + decay * step(...)). Each hop adds up what arrives at each node.
  WITH items, users, reduce(mass = [each IN items | each.mass], step IN range(1, part.steps) |
    COLLECT {
    MATCH (part)<-[:HAS_PART]-() // reading from the store lets Neo4j end a walk at its time limit
    WITH [at IN range(0, size(items) - 1) | mass[at] * items[at].leave] AS leaving
    WITH leaving, [each IN users |
      CASE WHEN corated THEN reduce(sum = 0.0, edge IN each.edges | sum + leaving[edge[0]])
           ELSE reduce(sum = 0.0, edge IN each.edges | sum + leaving[edge[0]] * edge[1])
                / CASE part.rule WHEN 'random' THEN each.degree ELSE 1 END END] AS crossing
    UNWIND range(0, size(items) - 1) AS at
    RETURN items[at].mass + decay *
      CASE WHEN corated THEN reduce(sum = 0.0, edge IN items[at].edges | sum
        + (crossing[edge[0]] - leaving[at]))
           ELSE reduce(sum = 0.0, edge IN items[at].edges | sum + crossing[edge[0]] * edge[1]) END
  }) AS reached

  CALL (request, served, part, seen, items, users, reached) {
    UNWIND CASE WHEN request.to IS NULL THEN range(0, size(items) - 1) END AS at
    WITH items[at] AS each, reached[at] AS mass WHERE mass > 0
    WITH each, each.node AS item, mass
    WHERE request.whole OR CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen
  ELSE NOT item IN seen END
  AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
    RETURN item.itemId AS id, item.title AS title, each.gain * mass AS score,
           CASE WHEN request.edges THEN each.edges END AS edges
  UNION ALL
    // These walks are reversible: the walk from the target gives every walk to it.
    UNWIND [each IN items WHERE request.to IS NOT NULL AND each.mass > 0
      AND each.leave > 0] AS target
    UNWIND users AS each
    WITH target, each WHERE request.whole OR none(edge IN each.edges WHERE items[edge[0]].mass > 0)
    RETURN each.id AS id, null AS title, null AS edges,
           reduce(sum = 0.0, edge IN each.edges | sum + edge[1] * reached[edge[0]]
             * items[edge[0]].leave)
           * part.first / CASE part.rule WHEN 'every' THEN 1 ELSE each.degree END
           * target.gain / target.leave AS score
  }
  WITH {id: id, title: title, score: score, raters: [edge IN edges | users[edge[0]].id],
        edges: edges} AS entry
  ORDER BY entry.score * 8388609 - (entry.score * 8388609 - entry.score) DESC, entry.id
  RETURN collect(entry) AS entries
}
UNWIND entries[..coalesce(request.n, size(entries))] AS entry
RETURN entry.id AS id, entry.title AS title, entry.score AS score, part.id AS part,
       entry.raters AS raters, [edge IN entry.edges | edge[2]] AS ratings,
       [edge IN entry.edges | CASE WHEN model.halfLife IS NOT NULL
         THEN model.now - edge[3] END] AS ages
