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
  MATCH path = (user)-[:RATED]->(via)-[link]->(target)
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
    MATCH (rater)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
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
    RETURN weight, value
  }
  MATCH path = (user)-[link]->(rater)-[:RATED]->(target)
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
  MATCH path = (user)-[:RATED]->(via)<-[:FITTED]-(part)-[:FITTED*0..1]->(last)
  WITH via, own.weight * reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f]) AS term,
       own.rating AS rating, collect(path)[0] AS path
  RETURN path, term, rating
UNION ALL
  // you -> the target itself
  UNWIND history AS own WITH own WHERE own.item = target AND part.timed
  MATCH path = (user)-[:RATED]->(target)
  RETURN path, own.again * own.times * coalesce(ranks.repeat, model.usualRepeat) AS term,
         own.rating AS rating LIMIT 1
}
WITH request, path, rating, part.weight * term AS contribution WHERE contribution <> 0
WITH request, {path: path, contribution: contribution, rating: rating} AS term ORDER BY contribution DESC
WITH request, collect(term) AS terms
UNWIND terms[..coalesce(request.n, size(terms))] AS term
RETURN term.path AS path, term.contribution AS contribution, term.rating AS rating
