// The best items for $user under $model, each with its leading reasons.
// It serves the default, and any other model of item links, on any data.
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN served.signature = 'item links' THEN true
  ELSE date('print this query again for ' + coalesce(served.model, $model)) IS NULL END
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
CALL (served, model, user) {  // Fold the user's events into one weighted edge for each item.
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    served[toLower('event ' + coalesce(r.event, ''))] AS type,
    coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / served.ticks,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
  WITH item, collect(CASE
    WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating}
    WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
      amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END}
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
  WITH *, CASE WHEN edge IS NULL THEN null
    WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
    WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
    WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  WITH item {item, weight, has: weight IS NOT NULL AND served.owned[edge.type],
    times: edge.times, time: CASE WHEN served.dated THEN nullIf(edge.time, -Inf) END,
    factor: 0.7 ^ CASE WHEN impressions > 20 THEN 20 ELSE impressions END} AS own
  WITH own, CASE WHEN own.weight > 0 THEN -coalesce(own.time, -Inf) END AS age ORDER BY age
  RETURN collect(own) AS edges, collect(CASE WHEN own.has THEN own.item END) AS seen,
    collect(age) AS ages, max(CASE WHEN NOT own.has THEN age END) AS oldest
}
CALL (served, edges, ages, oldest) {  // The latest count most. Ties share a place.
  UNWIND range(0, size(edges) - 1) AS at
  WITH at, edges[at] AS own, ages[at] AS age
  WHERE age <= coalesce(ages[served.window - 1], Inf) OR age <= oldest OR NOT own.has
  WITH age, min(at) AS later, avg(at + 1) AS place, collect(own) AS tied
  UNWIND tied AS own
  WITH *, nullIf(own.weight, 0) ^ served.power AS weight
  WITH *, CASE WHEN later < served.window THEN weight * place ^ -served.recency END AS lead
  RETURN sqrt(sum(lead ^ 2)) AS norm,
    collect(own {.*, lead, again: weight * place ^ -served.repeatRecency}) AS history
}
CALL (*) {  // Add up the paths to each item.
  CALL (*) {  // from your latest items along their links
    UNWIND history AS own
    WITH own, own.item AS via WHERE own.lead > 0
    MATCH (model)-[ranks:RANKS]->(via)
    RETURN own, own.lead AS weight, 1 AS timing,
      coalesce(ranks.targets + ranks.moreTargets, ranks.targets) AS ids, ranks.weights AS links
  UNION ALL  // from an item back to itself, which is also how it fades
    UNWIND history AS own
    WITH own, own.item AS via WHERE NOT own.has
    OPTIONAL MATCH (model)-[ranks:RANKS]->(via)
    RETURN own, own.again * own.times AS weight, own.factor AS timing,
      [via.itemId] AS ids, [coalesce(ranks.repeat, served.usualRepeat)] AS links
  UNION ALL  // what is popular lately
    RETURN null AS own, norm AS weight, 1 AS timing,
      coalesce(served.targets + served.moreTargets, served.targets) AS ids, served.weights AS links
  }
  UNWIND range(0, size(ids) - 1) AS at
  WITH ids[at] AS id, sum(weight * links[at]) AS total, min(timing) AS timing,
       collect([own, weight * links[at]]) AS paths
  WHERE total > 0
  WITH *, total * timing AS score ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id
  MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
  WHERE NOT item IN seen AND NOT item.itemId IN served.hidden + served.ignored
  WITH item {item, score, timing, paths} AS entry LIMIT 10
  RETURN collect(entry) AS best
}
CALL (*) {  // If the evidence ran out, popular items fill the list.
  WITH [entry IN best | entry.item] AS taken, [own IN history WHERE own.factor < 1] AS faded
  WHERE size(best) < 10
  MATCH (model)-[ranks:RANKS]->(item)
  WHERE NOT item IN taken
    AND NOT item IN seen AND NOT item.itemId IN served.hidden + served.ignored
  WITH item, coalesce([own IN faded WHERE own.item = item][0].factor, 1) * ranks.popularity AS score
  ORDER BY score * 8388609 - (score * 8388609 - score) DESC, item.itemId LIMIT 10
  WITH collect({item: item, score: 0.0}) AS popular
  RETURN (best + popular)[..10] AS list
}
UNWIND range(0, size(list) - 1) AS place
WITH *, list[place] AS entry, list[place].item AS item
RETURN item.itemId AS item, item.title AS title, entry.score AS score, COLLECT {
  UNWIND entry.paths AS path  // the leading reasons
  WITH path[0].item AS via, entry.timing * path[1] AS contribution
  WHERE contribution <> 0 AND via IS NOT NULL
    AND NOT coalesce(via.private IN [true, 1, 'true', 'True', 'TRUE', '1'], false)
  RETURN {node: ['item', via.itemId], title: via.title, contribution: contribution}
  ORDER BY contribution DESC, via.itemId LIMIT 5
} AS because, entry.paths IS NULL AS fallback ORDER BY place
