MATCH (served:GraphcfModel {name: $model}) MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (model:GraphcfGeneration {id: served.generation, profile: 'item links, counts, typed, timed, repeats'})-[:HAS_PART]->(part)
CALL (served, model, user) {  // One weighted edge for each of the user's items.
  MATCH (user)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
  WITH item, r, model[toLower('event ' + coalesce(r.event, ''))] AS type, r.timestamp AS time,
       coalesce(r.countsAs, toFloat(r.rating), CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount WHERE NOT isNaN(amount)
  WITH item, abs(type) AS type, sum(CASE WHEN type < 0 THEN -abs(amount) ELSE amount END) AS total, max(time) AS time,
       count(DISTINCT CASE WHEN type < 0 OR amount <= 0 THEN null ELSE coalesce(time, r) END) AS times
  WHERE total > 0 OR total = 0 = times
  WITH item, max(time) AS time, max(coalesce(model.owned[type], true)) AS has,
       sum(total * coalesce(model.worths[type], 1)) AS worth, max([type, times]) AS leading
  WITH *, CASE WHEN item.itemId IN served.ignored THEN 0.0 ELSE log(1 + worth) / log(2) END AS weight
  ORDER BY weight <= 0, time IS NULL, time DESC WITH collect(item {item, weight, has, time, times: leading[1]}) AS edges
  UNWIND range(0, size(edges) - 1) AS at WITH edges[at].time AS time, edges[at].weight > 0 AS counts,
       min(at) AS later, avg(at + 1) AS place, collect(edges[at]) AS moment UNWIND moment AS edge  // Ties share a place.
  WITH *, CASE WHEN counts AND later < model.window THEN edge.weight ^ model.power * place ^ -model.recency END AS lead
  RETURN collect(CASE WHEN edge.has THEN edge.item END) AS seen, sqrt(sum(lead ^ 2)) AS norm,
         collect(edge {.*, lead, again: nullIf(edge.weight, 0) ^ model.power * place ^ -model.repeatRecency}) AS history
} CALL (*) {  // you -> item -> link -> item; your own items again; what is popular lately
  UNWIND history AS own WITH own.item AS via, own.lead AS weight, model.updating AS updating WHERE weight > 0
  MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: via.itemId}]->(item)
  USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
  WHERE link.weight IS NOT NULL AND (updating IS NULL OR coalesce(link.only, model.id) = model.id)
  WITH item, sum(weight * link.weight) AS amount, collect([weight * link.weight, via, link]) AS paths
  OPTIONAL MATCH (model)-[ranks:RANKS]->(item) RETURN item, coalesce(ranks.boost, 1) AS factor, amount, paths
UNION ALL UNWIND history AS own WITH own, own.item AS item, own.again * own.times AS amount WHERE amount > 0
  OPTIONAL MATCH (model)-[ranks:RANKS]->(item) RETURN item, coalesce(ranks.repeat, model.usualRepeat) AS factor, amount, [[amount, item]] AS paths
UNION ALL MATCH (part)-[fitted:FITTED]->(item) RETURN item, norm AS factor, fitted.baseline AS amount, null AS paths
} WITH * WHERE NOT item IN seen AND NOT item.itemId IN served.hidden + served.ignored
WITH item, sum(factor * amount) AS score, collect(item {part, factor, amount, paths}) AS evidence WHERE score > 0
ORDER BY round(log(score), 9) DESC, item.itemId LIMIT 10  // to nine digits, then by id
RETURN item.itemId AS item, item.title AS title, score, COLLECT { UNWIND evidence AS found UNWIND found.paths AS path
  WITH path[1] AS via, found.factor * path[0] AS contribution ORDER BY contribution DESC, via.itemId LIMIT 5
  RETURN {node: ['item', via.itemId], title: via.title, contribution: contribution} } AS because
