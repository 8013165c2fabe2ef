// Why an item scores as it does for a user, as real paths that Neo4j Browser draws.
//
// Parameters  $model, $user, $item
// Request     n: how many paths, the strongest first; null for all. Optional: context: {name: text}
// Columns     path, contribution, rating. All the contributions add up to the item's score,
//             less its baseline. People who stand in for a new user share one row, with no path.
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'context', 'n'
] OR date('unknown option ' + name) IS NULL)
MATCH (served:GraphcfModel {name: $model})
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation})
// A map is far quicker to read for each event than a node.
WITH request, model, user, model {.*, hidden: served.hidden, ignored: served.ignored} AS served
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
CALL (request, served, model, user) {  // One weighted edge for each of the user's items.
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
  ORDER BY weight <= 0, time IS NULL, time DESC  // The latest count most. Ties share a place.
  WITH collect(item {item, weight, has, time, times: leading[1],
                   kind: 'rated', rating: value, event: leading[3]}) AS edges UNWIND range(0, size(edges) - 1) AS at
  WITH edges[at].time AS time, edges[at].weight > 0 AS counts, min(at) AS later, avg(at + 1) AS place,
       collect(edges[at]) AS moment UNWIND moment AS edge
  WITH *, CASE WHEN counts AND later < served.window THEN edge.weight ^ served.power * place ^ -served.recency END AS lead
  RETURN collect(CASE WHEN edge.has THEN edge.item END) AS seen, sqrt(sum(lead ^ 2)) AS norm,
         collect(edge {.*, lead, later, again: nullIf(edge.weight, 0) ^ served.power * place ^ -served.repeatRecency}) AS history
}
OPTIONAL MATCH (model)-[ranks:RANKS]->(target)
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (*) {
  WITH * WHERE part.shape = 'item links'
  // you -> item -> link -> target
  UNWIND history AS own WITH own, own.item AS via
  MATCH (via)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(via)-[link]->(target)
  WITH link, CASE WHEN part.timed THEN own.lead * coalesce(ranks.boost, 1) ELSE own.weight END * link.weight AS term,
       own.rating AS rating, collect(path)[0] AS path
  RETURN path, term, rating
UNION ALL
  WITH * WHERE part.shape = 'user links'
  // you -> link -> user -> target
  MATCH (user)-[link:SIMILAR]->(rater) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  CALL (request, served, model, rater, target) {
    WITH target AS item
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
    RETURN weight, value
  }
  MATCH path = (user)-[link]->(rater)-[:RATED|GRAPHCF_EVENT]->(target)
  WITH link, link.weight * weight AS term, value, collect(path)[0] AS path
  WITH CASE WHEN part.pooled IS NULL THEN [path, value] END AS shown, sum(term) AS term
  RETURN shown[0] AS path, term, shown[1] AS rating
UNION ALL
  WITH * WHERE part.shape = 'factors'
  // you -> item -> taste -> target. The part's node is the taste; an item's own path ends there.
  UNWIND history AS own WITH own, own.item AS via
  MATCH (part)-[from:FITTED]->(via) MATCH (part)-[to:FITTED]->(target)
  WITH own, via, from.inward AS inward, to.outward AS outward,
       CASE via WHEN target THEN part ELSE target END AS last
  MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(via)<-[:FITTED]-(part)-[:FITTED*0..1]->(last)
  WITH via, own.weight * reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f]) AS term,
       own.rating AS rating, collect(path)[0] AS path
  RETURN path, term, rating
UNION ALL
  // you -> the target itself
  UNWIND history AS own WITH own WHERE own.item = target AND part.timed
  MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(target)
  RETURN path, own.again * own.times * coalesce(ranks.repeat, model.usualRepeat) AS term,
         own.rating AS rating LIMIT 1
}
WITH request, path, rating, part.weight * term AS contribution WHERE contribution <> 0
WITH request, {path: path, contribution: contribution, rating: rating} AS term ORDER BY contribution DESC
WITH request, collect(term) AS terms
UNWIND terms[..coalesce(request.n, size(terms))] AS term
RETURN term.path AS path, term.contribution AS contribution, term.rating AS rating
