// The items that go with the given ones, by lift, in the baskets of guests too. A score is how
// often the item meets a given one, over its own baskets plus the root of the commonest item's.
//
// Parameters  $model, and $item: an id, or a list of ids
// Request     n. Optional: as in similar_items.cypher
// Columns     item, title, score, baskets: how many baskets it shares with them
WITH {n: 10} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'among', 'at_most', 'boost', 'decay', 'exclude', 'n', 'near', 'offset', 'radius', 'repeats',
  'user', 'utility', 'variety', 'where', 'within'
] OR date('unknown option ' + name) IS NULL)
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL THEN true
  ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
WITH * WHERE all(name IN [need IN coalesce(request.where, []) | need.property]
  + [rule IN coalesce(request.boost, []) WHERE rule.item IS NULL | rule.property]
  + coalesce(keys(request.at_most), [])
  + coalesce([] + request.utility, [])
  WHERE EXISTS { MATCH (some:Item) WHERE some[name] IS NOT NULL }
     OR date('no item has the property ' + coalesce(name, '')
             + '; find related nodes with `within`') IS NULL)
  AND all(need IN coalesce(request.where, []) WHERE all(name IN keys(need)
    WHERE name IN ['property', 'anyOf', 'noneOf', 'min', 'max', 'dated']
       OR date('unknown test ' + name) IS NULL))
  AND all(rule IN coalesce(request.boost, []) WHERE CASE
    WHEN rule.factor > 0 AND coalesce(rule.item, rule.anyOf) IS NOT NULL THEN true
    ELSE date('a boost has an item, or a property and anyOf, and a factor above 0: '
              + coalesce(toStringOrNull(rule.factor), 'none')) IS NULL END)
WITH *, COLLECT {
  UNWIND [] + $item AS id
  MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
  WHERE NOT id IN coalesce(served.ignored, []) RETURN DISTINCT item
} AS given
OPTIONAL MATCH (user:User {userId: request.user}) USING INDEX SEEK user:User(userId)
CALL (request, served, model, user) {
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, r, CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END AS rating,
    coalesce(served[toLower('event ' + coalesce(r.event, ''))],
      CASE WHEN served.worths IS NULL THEN 1 END) AS type,
    coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
      CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount,
    coalesce(toFloatOrNull(r.timestamp) / served.ticks,
    datetime(replace(toString(nullIf(r.timestamp, '')), ' ', 'T')).epochMillis / 1e3, -Inf) AS time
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
      WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
      WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
      WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0 ELSE log(1 + worth) / log(2) END AS weight
  WHERE coalesce(served.owned[edge.type], true)
  RETURN collect(item) AS seen
}
CALL (*) {
  CALL (served, model, given) {
    UNWIND given AS start
    MATCH (holder)-[r:RATED|GRAPHCF_EVENT]->(start)
    WITH * WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH *, coalesce(served[toLower('event ' + coalesce(r.event, ''))],
              CASE WHEN served.worths IS NULL THEN 1 END) AS type,
         coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
           CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount
    WHERE amount > 0 AND type > 0 AND coalesce(served.owned[abs(type)], true)
       OR CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NOT NULL
    WITH holder, collect(DISTINCT r.basket) AS baskets
    WHERE size(baskets) > 0
    CALL (served, model, holder, baskets) {
      MATCH (holder)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
      WITH r, item, r.basket AS basket WHERE basket IN baskets
      WITH * WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
      WITH *, coalesce(served[toLower('event ' + coalesce(r.event, ''))],
                CASE WHEN served.worths IS NULL THEN 1 END) AS type,
           coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
             CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount
      WHERE amount > 0 AND type > 0 AND coalesce(served.owned[abs(type)], true)
         OR CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NOT NULL
      RETURN basket, collect(DISTINCT item) AS items
    }
    WITH items, size([item IN items WHERE item IN given]) AS met
    UNWIND items AS item
    WITH item, sum(met) AS meetings, count(*) AS shared WHERE NOT item IN given
    CALL (served, model, item) {
      MATCH (holder)-[r:RATED|GRAPHCF_EVENT]->(item)
      WITH * WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
      WITH *, coalesce(served[toLower('event ' + coalesce(r.event, ''))],
                CASE WHEN served.worths IS NULL THEN 1 END) AS type,
           coalesce(r.countsAs, CASE served.kind WHEN 'unary' THEN 1 ELSE toFloat(r.rating) END,
             CASE WHEN r.event IS NOT NULL THEN 1 END) AS amount
      WHERE amount > 0 AND type > 0 AND coalesce(served.owned[abs(type)], true)
         OR CASE WHEN served.top IS NOT NULL THEN toFloat(r.rating) END IS NOT NULL
      WITH holder, collect(DISTINCT r.basket) AS baskets
      RETURN sum(size(baskets)) AS own
    }
    WITH collect([item, meetings, shared, own]) AS found, sqrt(max(own)) AS damping
    UNWIND found AS row
    RETURN row[0] AS item, row[1] / (row[3] + damping) AS score, row[2] AS baskets
  }
  WITH item, score, baskets
  WHERE CASE request.repeats WHEN true THEN true WHEN 'only' THEN item IN seen
    ELSE NOT item IN seen END
    AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
    AND NOT item.itemId IN coalesce(request.exclude, [])
    AND coalesce(item.itemId IN request.among, true)
    AND coalesce(item.itemId IN request.within, true)
    AND all(need IN coalesce(request.where, []) WHERE CASE
      WHEN coalesce(need.anyOf, need.noneOf) IS NULL
      THEN coalesce(coalesce(need.min, -Inf) <= CASE WHEN need.dated
        THEN [text IN [toStringOrNull(item[need.property])]
           WHERE text =~ '\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])([T ]\\d\\d:.*)?' |
           datetime(replace(text, ' ', 'T')).epochMillis / 1e3][0]
        ELSE item[need.property] END <= coalesce(need.max, Inf), false)
      ELSE all(values IN [coalesce([] + item[need.property], [])]
        WHERE (need.anyOf IS NULL OR any(value IN values WHERE value IN need.anyOf))
          AND none(value IN values WHERE value IN coalesce(need.noneOf, []))) END)
  WITH *, CASE WHEN request.near IS NOT NULL THEN [spot IN [{
    latitude: toFloatOrNull(coalesce(item.latitude, item.lat,
      CASE WHEN item.location IS :: POINT THEN item.location.y END)),
    longitude: toFloatOrNull(coalesce(item.longitude, item.lon, item.lng,
      CASE WHEN item.location IS :: POINT THEN item.location.x END))
  }] WHERE abs(spot.latitude) <= 90 |
    point.distance(point(spot), point(request.near)) / 1e3][0] END AS distance
  WITH *, CASE WHEN request.near IS NULL THEN 1.0
    WHEN distance <= coalesce(request.radius, Inf)
    THEN 0.5 ^ (distance / coalesce(request.decay, Inf)) ELSE 0.0 END AS nearness,
    reduce(product = 1.0, rule IN coalesce(request.boost, []) | product * CASE
      WHEN rule.item IS NOT NULL THEN CASE item.itemId WHEN rule.item THEN rule.factor ELSE 1 END
      WHEN any(value IN coalesce([] + item[rule.property], []) WHERE value IN rule.anyOf)
      THEN rule.factor ELSE 1 END) AS boost,
    CASE WHEN request.utility IS NULL THEN 1.0
         WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
         THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
  WITH *, utility * nearness * boost AS gain WHERE gain > 0
  OPTIONAL MATCH (model)-[ranks:RANKS]->(item) WHERE request.variety IS NOT NULL
  WITH *, coalesce(gain * score, -1) AS strength
  ORDER BY strength * 8388609 - (strength * 8388609 - strength) DESC, item.itemId
  WITH collect(item {item, score, baskets, gain, utility, nearness, boost, distance,
    groups: CASE WHEN ranks.family IS NULL THEN []
           ELSE [{of: ranks.family, cap: request.variety}] END +
      reduce(groups = [], name IN coalesce(keys(request.at_most), []) | groups + [
        value IN coalesce([] + item[name], []) | {of: [name, value], cap: request.at_most[name]}])
  }) AS ranked
  RETURN reduce(shown = [], entry IN ranked | CASE
    WHEN size(shown) < coalesce(request.offset, 0) + coalesce(request.n, 10)
      AND all(group IN entry.groups
      WHERE size([other IN shown WHERE group IN other.groups]) < group.cap)
    THEN shown + entry ELSE shown END) AS list
}
UNWIND range(coalesce(request.offset, 0), size(list) - 1) AS place
WITH *, list[place] AS entry, list[place].item AS item
RETURN item.itemId AS item, item.title AS title, entry.gain * entry.score AS score,
       entry.baskets AS baskets
ORDER BY place
