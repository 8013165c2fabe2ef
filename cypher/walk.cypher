// The best items of a published walk (pagerank, katz or itemrank), at the depth it was fitted with.
//
// Parameters  $model, and $user (null with a history, `from` or `to`)
// Request     n: null for all. Optional: history, session, repeats and context, as in recommend.cypher
//             from: an item's id, for the items that a walk from it reaches
//             to: an item's id, for the users for whom it scores highest
//             whole: true, to keep what is hidden or already had
//             edges: true, to list each item's raters, their ratings, and how old those are
// Columns     id, title, score, part, raters, ratings, ages
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'context', 'edges', 'from', 'history', 'n', 'repeats', 'session', 'to', 'whole'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
OPTIONAL MATCH (single:Item {itemId: coalesce(request.from, request.to)}) USING INDEX SEEK single:Item(itemId)
CALL (request, served, model, user) {  // One weighted edge for each of the user's items.
  CALL (request, served, model, user) {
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
      fits: fits,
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
      WHEN kind[0] = 0 THEN event {.*, total: 1}
      ELSE {
        total: run.total + event.amount,
        time: CASE WHEN run.time > event.time THEN run.time ELSE coalesce(event.time, run.time) END
      }
    END) AS run
    WHERE run.total > 0
    WITH item, type, {  // over the contexts
      rating: coalesce(avg(CASE WHEN run.fits THEN run.rating END), avg(run.rating)),
      total: sum(run.total), time: max(run.time)
    } AS run
    WITH item, max(CASE WHEN coalesce(served.dated, true) THEN run.time END) AS time,
         max(run.rating) AS rating,
         max(coalesce(served.owned[type], true)) AS has,
         sum(run.total * coalesce(served.worths[type], 1)) AS worth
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
    WITH * WHERE NOT item.itemId IN [entry IN coalesce(coalesce(request.history, request.session), []) | CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END]
    RETURN item, weight, has, time
  UNION ALL  // What the request names comes after all of them.
    UNWIND range(0, coalesce(size(coalesce(request.history, request.session)), 0) - 1) AS at
    WITH at, coalesce(request.history, request.session)[at] AS entry
    WITH CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END AS id, at,
         toFloat(coalesce(CASE WHEN entry IS :: MAP THEN entry.rating END, model.top, 1)) AS value
    MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
    WITH item, max(at) AS at, max([at, value])[1] AS last, sum(value) AS worth
    WITH item, worth, CASE WHEN model.top IS NOT NULL THEN last END AS rating,
         2.0 ^ 52 + CASE WHEN request.session IS NULL THEN 0 ELSE at END AS time
    WITH item, time, true AS has, [0, 1] AS leading, coalesce(rating, worth) AS value,
         CASE
           WHEN item.itemId IN served.ignored THEN 0.0
           WHEN rating <= served.disliked THEN 0.0
           WHEN rating IS NOT NULL
             THEN (rating - served.disliked) / (served.top - served.disliked)
           WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
           ELSE log(1 + worth) / log(2) END AS weight
    RETURN item, weight, has, time
  }
  RETURN collect(item {item, weight}) AS history, collect(CASE WHEN has THEN item END) AS seen
}
WITH request, served, model, CASE WHEN single IS NULL THEN history ELSE [{item: single, weight: 1}] END AS history,
     CASE WHEN single IS NULL THEN seen ELSE [single] END AS seen, single IS NOT NULL AS single
WITH *, reduce(sum = 0.0, own IN history | sum + own.weight) AS total
MATCH (model)-[:HAS_PART]->(part {shape: 'walk'}) WHERE part.weight <> 0
WITH request, served, model, part, seen, [own IN history WHERE own.weight > 0 | {item: own.item, mass:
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
    WHERE weight > 0
    RETURN collect([item, weight, value, time]) AS rated,
           sum(weight) AS degree
  }
  WITH collect(CASE WHEN degree > 0 THEN {id: rater.userId, rated: rated, degree: degree} END) AS raters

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
    WITH item, collect(edge) AS edges, sum(edge[1]) AS degree, sum(others) AS others, sum(mass) AS mass
    WITH item, edges, degree, mass,
         CASE part.rule WHEN 'every' THEN 1 WHEN 'random' THEN degree ELSE others END AS ways
    RETURN collect({node: item, edges: edges, mass: mass, leave: CASE WHEN ways > 0 THEN 1.0 / ways ELSE 0.0 END,
                    gain: part.scale / (1 + degree) ^ part.popularity}) AS items
  }
  CALL (items) {
    UNWIND range(0, size(items) - 1) AS at
    UNWIND items[at].edges AS edge
    WITH edge[0] AS number, collect([at, edge[1]]) AS edges ORDER BY number
    RETURN collect(edges) AS lists
  }
  WITH items, part.rule = 'co-rated' AS corated, part.decay AS decay,
       [at IN range(0, size(raters) - 1) | {id: raters[at].id, degree: raters[at].degree, edges: lists[at]}] AS users

  // start + decay * step(start + decay * step(...)). Each hop adds up what arrives at each node.
  WITH items, users, reduce(mass = [one IN items | one.mass], step IN range(1, part.steps) | COLLECT {
    MATCH (part)<-[:HAS_PART]-() // reading from the store lets Neo4j end a walk at its time limit
    WITH [at IN range(0, size(items) - 1) | mass[at] * items[at].leave] AS leaving
    WITH leaving, [one IN users |
      CASE WHEN corated THEN reduce(sum = 0.0, edge IN one.edges | sum + leaving[edge[0]])
           ELSE reduce(sum = 0.0, edge IN one.edges | sum + leaving[edge[0]] * edge[1])
                / CASE part.rule WHEN 'random' THEN one.degree ELSE 1 END END] AS crossing
    UNWIND range(0, size(items) - 1) AS at
    RETURN items[at].mass + decay *
      CASE WHEN corated THEN reduce(sum = 0.0, edge IN items[at].edges | sum + (crossing[edge[0]] - leaving[at]))
           ELSE reduce(sum = 0.0, edge IN items[at].edges | sum + crossing[edge[0]] * edge[1]) END
  }) AS reached

  CALL (request, served, part, seen, items, users, reached) {
    UNWIND CASE WHEN request.to IS NULL THEN range(0, size(items) - 1) END AS at
    WITH items[at] AS one, reached[at] AS mass WHERE mass > 0
    WITH one, one.node AS item, mass
    WHERE request.whole OR CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen ELSE NOT item IN seen END AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
    RETURN item.itemId AS id, item.title AS title, one.gain * mass AS score,
           CASE WHEN request.edges THEN one.edges END AS edges
  UNION ALL
    // These walks are reversible: the walk from the target gives every walk to it.
    UNWIND [one IN items WHERE request.to IS NOT NULL AND one.mass > 0 AND one.leave > 0] AS target
    UNWIND users AS one
    WITH target, one WHERE request.whole OR none(edge IN one.edges WHERE items[edge[0]].mass > 0)
    RETURN one.id AS id, null AS title, null AS edges,
           reduce(sum = 0.0, edge IN one.edges | sum + edge[1] * reached[edge[0]] * items[edge[0]].leave)
           * part.first / CASE part.rule WHEN 'every' THEN 1 ELSE one.degree END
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
       [edge IN entry.edges | CASE WHEN model.halfLife IS NOT NULL THEN model.now - edge[3] END] AS ages
