// The paths that make up the score of $item for $user under $model.
// It serves the default, and any other model of item links, on any data.
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN served.signature = 'item links' THEN true
  ELSE date('print this query again for ' + coalesce(served.model, $model)) IS NULL END
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (target:Item {itemId: $item}) USING INDEX SEEK target:Item(itemId)
CALL (served, model, user) {  // Fold the user's events into one weighted edge for each item.
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    served[toLower('event ' + coalesce(r.event, ''))] AS type,
    coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / served.ticks,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
  WITH *, r.event AS name
  WITH item, collect(CASE
    WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating}
    WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
      amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, name}
    WHEN served[toLower('impression ' + r.event)] AND amount > 0
      AND time > timestamp() / 1e3 - 28 * 86400 THEN r {r, time, shown: amount}
  END) AS events
  WITH item, CASE WHEN size(events) < 2 THEN events ELSE COLLECT {  // in order of time
    UNWIND events AS e
    RETURN e ORDER BY coalesce(e.r.graphcfMoment,
      CASE WHEN e.time % 86400 = 0 AND e.time > 1e8 THEN e.time + 43200 END, e.time), e.time,
      e.shown IS NULL, e.r.graphcfMoment IS NOT NULL, e.type = served['event dislike'],
      e.amount < 0, e.rating } END AS events
  WITH *, CASE WHEN size(events) > 1 THEN [run IN [  // what is left of each type
    type IN [0] + range(size(served.worths) - 1, 1, -1) |
    reduce(run = {amount: 0}, e IN events | CASE  // A return or a dislike cancels the past.
      WHEN type <> e.type = served['event dislike'] AND e.amount > 0 THEN {amount: 0}
      WHEN NOT coalesce(e.type = type, false) THEN run
      WHEN run.amount + e.amount <= 0 THEN {amount: 0}
      WHEN e.amount < 0 THEN run {.*, amount: run.amount + e.amount}
      WHEN run.amount = 0 OR type = 0 THEN e  // the first event, or the latest rating
      ELSE e {.*, times: run.times + CASE WHEN -Inf < e.time = run.time THEN 0 ELSE 1 END,
        time: CASE WHEN run.time > e.time THEN run.time ELSE e.time END,
        amount: run.amount + e.amount} END)
  ] WHERE run.amount > 0] END AS runs
  WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0] ELSE [top IN runs | top {
    .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
    worth: reduce(sum = 0, run IN runs | sum + run.amount * served.worths[run.type])
  }][0] END AS edge
  WITH *, coalesce(edge.worth, edge.amount * served.worths[edge.type]) AS worth,
    reduce(sum = 0, e IN events | coalesce(sum + e.shown, 0)) AS impressions  // not answered
  WITH *, CASE edge.type WHEN 0 THEN 'rating' ELSE edge.name END AS name,
       coalesce(edge.rating, served.disliked + (served.top - served.disliked) *
                CASE WHEN worth > 1 THEN 1 ELSE log(1 + worth) / log(2) END,
                toFloat(edge.amount)) AS value
  WITH *, CASE WHEN edge IS NULL THEN null
    WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
    WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
    WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  WITH item {item, weight, has: weight IS NOT NULL AND served.owned[edge.type],
    times: edge.times, time: CASE WHEN served.dated THEN nullIf(edge.time, -Inf) END,
    kind: 'rated', rating: value, event: name,
    impressions: impressions,
    factor: 0.7 ^ CASE WHEN impressions > 20 THEN 20 ELSE impressions END} AS own
  WITH own, CASE WHEN own.weight > 0 THEN -coalesce(own.time, -Inf) END AS age ORDER BY age
  RETURN collect(own) AS edges, collect(CASE WHEN own.has THEN own.item END) AS seen,
    collect(age) AS ages
}
CALL (served, edges, ages) {  // The latest count most. Ties share a place.
  UNWIND range(0, size(edges) - 1) AS at
  WITH at, edges[at] AS own, ages[at] AS age
  WITH age, min(at) AS later, avg(at + 1) AS place, collect(own) AS tied
  UNWIND tied AS own
  WITH *, nullIf(own.weight, 0) ^ served.power AS weight
  WITH *, CASE WHEN later < served.window THEN weight * place ^ -served.recency END AS lead
  RETURN sqrt(sum(lead ^ 2)) AS norm,
    collect(own {.*, lead, again: weight * place ^ -served.repeatRecency}) AS history
}
OPTIONAL MATCH (model)-[ranks:RANKS]->(target)
WITH *, COLLECT {  // The target's related nodes, each with its label as an attribute.
  MATCH (target)-[has]-(node) WHERE NOT node:Item AND NOT node:User AND node.name IS NOT NULL
  RETURN {node: node, has: has, label: toLower(type(has)) + ': ' + toStringOrNull(node.name)}
} AS related
MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
CALL (*) {
  // you -> item -> link or related node -> target
  UNWIND history AS own
  WITH own, own.item AS via
  MATCH (via)-[link:SIMILAR]->(target) WHERE link.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  UNWIND range(0, coalesce(size(link.attributes), 1) - 1) AS at
  WITH own, via, link, coalesce(link.shares[at], 1) AS share,
       [prefix IN ['', 'in_', 'has_'] | prefix + link.attributes[at]] AS labels
  WITH own, via, link, sum(share) AS share, COLLECT {
    UNWIND [found IN related WHERE found.label IN labels] AS found
    WITH found.node AS node, found.has AS second
    MATCH (via)-[first]-(node) WHERE type(first) = type(second)
    RETURN [first, second] LIMIT 1
  }[0] AS steps
  WITH via, link, steps[0] AS first, steps[1] AS second, own.rating AS rating, share * link.weight *
       own.lead * coalesce(ranks.boost, 1) AS term
  CALL (user, via, target, link, first, second) {
    WITH * WHERE first IS NULL
    MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(via)-[link]->(target)
    RETURN path LIMIT 1
  UNION ALL
    WITH * WHERE first IS NOT NULL
    MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(via)-[first]-()-[second]-(target)
    RETURN path LIMIT 1
  }
  RETURN CASE WHEN NOT coalesce(via.private IN [true, 1, 'true', 'True', 'TRUE', '1'], false)
         THEN [path, rating] END AS shown, term
UNION ALL
  // you -> the target itself
  UNWIND history AS own
  WITH own WHERE own.item = target AND part.timed
  MATCH path = (user)-[:RATED|GRAPHCF_EVENT]->(target)
  WITH path, own.again * own.times * coalesce(ranks.repeat, served.usualRepeat) AS term,
       own.rating AS rating LIMIT 1
  RETURN CASE WHEN NOT coalesce(target.private IN [true, 1, 'true', 'True', 'TRUE', '1'], false)
         THEN [path, rating] END AS shown, term
}
WITH shown, sum(part.weight * term *
     coalesce([own IN history WHERE own.item = target][0].factor, 1)) AS contribution
WHERE contribution <> 0
RETURN shown[0] AS path, contribution ORDER BY contribution DESC LIMIT 10
