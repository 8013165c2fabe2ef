// The given items in the order that suits a user. Each comes back once, known or not. Those with
// no evidence follow the others in the given order, with the score 0.
//
// Parameters  $model, $user (unknown, or null for a visitor), and $items: a list of ids
// Request     weight: how much the given order counts beside the model's, from 0 to 1; reasons.
//             Optional, as in recommend.cypher: history, session, context, utility, near, radius,
//             decay, boost, pin, without, now and walked
// Columns     item, title, score, fallback: true with no evidence, because
WITH {weight: 0, reasons: 5} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'boost', 'context', 'decay', 'history', 'near', 'now', 'pin', 'radius', 'reasons', 'session',
  'utility', 'walked', 'weight', 'without'
] OR date('unknown option ' + name) IS NULL)
CALL (request) {
  CALL (request) {
    OPTIONAL MATCH (name:GraphcfModel {name: $model}),
      (model:GraphcfGeneration {id: name.generation})
    WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
    WHERE CASE WHEN model IS NOT NULL THEN true
      ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
    OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
    WITH * WHERE all(name IN [rule IN coalesce(request.boost, []) WHERE rule.item IS NULL |
      rule.property]
      + coalesce([] + request.utility, [])
      WHERE EXISTS { MATCH (some:Item) WHERE some[name] IS NOT NULL }
         OR date('no item has the property ' + coalesce(name, '')
                 + '; find related nodes with `within`') IS NULL)
      AND all(rule IN coalesce(request.boost, []) WHERE CASE
        WHEN rule.factor > 0 AND coalesce(rule.item, rule.anyOf) IS NOT NULL THEN true
        ELSE date('a boost has an item, or a property and anyOf, and a factor above 0: '
                  + coalesce(toStringOrNull(rule.factor), 'none')) IS NULL END)
    WITH * WHERE CASE WHEN request.walked IS NULL
      AND EXISTS { (model)-[:HAS_PART]->(walk {shape: 'walk'}) WHERE walk.weight <> 0 }
      THEN date('give `walked`, from walk.cypher, for ' + served.model) IS NULL ELSE true END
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
        WITH *, r.event AS name
        WITH *, [key IN coalesce(served.contexts, []) | coalesce(toString(r[key]), '')] AS context,
          all(key IN coalesce(keys(request.context), [])
              WHERE toString(r[key]) = request.context[key]) AS fits
        WITH item, CASE
          WHEN NOT isNaN(rating) THEN r {r, time, type: 0, amount: 1, times: 1, rating,
            context, fits}
          WHEN type <> 0 AND abs(amount) > 0 THEN r {r, time, type: abs(type), times: 1,
            amount: CASE WHEN type < 0 THEN -abs(amount) ELSE amount END, name, context, fits}
          WHEN served[toLower('impression ' + r.event)] AND amount > 0
            AND time > coalesce(request.now, timestamp() / 1e3)
              - 28 * 86400 THEN r {r, time, shown: amount}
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
        WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0]
          ELSE [top IN runs | top {
          .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
          worth: reduce(sum = 0, run IN runs | sum + run.amount
            * coalesce(served.worths[run.type], 1))
        }][0] END AS edge
        WITH *, coalesce(edge.worth, edge.amount * coalesce(served.worths[edge.type], 1)) AS worth,
          reduce(sum = 0, e IN events | coalesce(sum + e.shown, 0)) AS impressions  // not answered
        WITH *, CASE edge.type WHEN 0 THEN 'rating' ELSE edge.name END AS name,
             coalesce(edge.rating, served.disliked + (served.top - served.disliked) *
                      CASE WHEN worth > 1 THEN 1 ELSE log(1 + worth) / log(2) END,
                      toFloat(edge.amount)) AS value
        WITH *, CASE WHEN served.halfLife IS NULL OR NOT -Inf < edge.time < served.now THEN 1.0
          WHEN edge.time < served.now - 200 * served.halfLife THEN 0.5 ^ 200
          ELSE 0.5 ^ ((served.now - edge.time) / served.halfLife) END
          * CASE WHEN edge IS NULL THEN null
            WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
            WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
            WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
              ELSE log(1 + worth) / log(2) END AS weight
        WITH *, CASE WHEN size(events) > 1 AND weight IS NOT NULL
          AND coalesce(served.owned[edge.type], true)
            AND NOT item.itemId IN coalesce(request.without, [])
            AND (true = 'only' OR true = true AND request.now IS NOT NULL)
          THEN [days IN [COLLECT {
            UNWIND events AS e
            WITH e WHERE e.amount > 0 AND e.time >= 1e8 AND served.owned[e.type]
              AND NOT e.type IN [0, served['event rating'], served['event dislike']]
            RETURN DISTINCT floor(e.time / 86400) AS day ORDER BY day
          }] WHERE size(days) > 1 | [(days[-1] - days[0]) / (size(days) - 1),
            [since IN [floor(coalesce(request.now, served.latest, 0) / 86400) - days[-1]] |
             CASE WHEN since > 0 THEN since ELSE 0.0 END][0]]][0] END AS rhythm
        WITH item, edge, impressions, rhythm, name, value, CASE
          WHEN item.itemId IN coalesce(request.without, [])
            OR item.itemId IN [entry IN coalesce(coalesce(request.history, request.session), []) |
                CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END] THEN null
          ELSE weight END AS weight
        RETURN item {item, weight, has: weight IS NOT NULL
          AND coalesce(served.owned[edge.type], true),
          times: edge.times, time: CASE WHEN coalesce(served.dated, true)
            THEN nullIf(edge.time, -Inf) END,
          kind: 'rated', rating: value, event: name,
          impressions: impressions, rhythm: rhythm,
          factor: 0.7 ^ CASE WHEN impressions > 20 THEN 20 ELSE impressions END
            * CASE WHEN rhythm[1] < 0.01 * rhythm[0] / 3 THEN 0.01
                   WHEN rhythm[1] < rhythm[0] / 3 THEN 3 * rhythm[1] / rhythm[0] ELSE 1 END} AS own
      UNION ALL  // What the request names comes after all of them.
        UNWIND range(0, coalesce(size(coalesce(request.history, request.session)), 0) - 1) AS at
        WITH at, coalesce(request.history, request.session)[at] AS entry
        WITH CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END AS id, at,
             toFloat(coalesce(CASE WHEN entry IS :: MAP THEN entry.rating END, served.top,
               1)) AS value
        MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
        WHERE NOT id IN coalesce(request.without, [])
        WITH item, max(at) AS at, max([at, value])[1] AS last, sum(value) AS worth
        WITH item, worth, CASE WHEN served.top IS NOT NULL THEN {type: 0, rating: last} END AS edge,
             2.0 ^ 52 + CASE WHEN request.session IS NULL THEN 0 ELSE at END AS time
        WITH item, time, coalesce(edge.rating, worth) AS value,
             CASE
               WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
               WHEN edge.type = 0 THEN (edge.rating - served.disliked) /
                 (served.top - served.disliked)
               WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
                 ELSE log(1 + worth) / log(2) END AS weight
        RETURN item {item, weight, time, has: true, times: 1, factor: 1, kind: 'rated',
          rating: value} AS own
      }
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
    CALL (request, served, model, user) {
      WITH * WHERE size(keys(request.context)) > 0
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
      WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0]
        ELSE [top IN runs | top {
        .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
        worth: reduce(sum = 0, run IN runs | sum + run.amount
          * coalesce(served.worths[run.type], 1))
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
      WHERE coalesce(served.owned[edge.type], true)
        AND NOT item.itemId IN coalesce(request.without, [])
      RETURN collect(item) AS elsewhere
    }
    WITH request, served, model, user, history, norm, seen + elsewhere AS seen
    // Each part of the model scores items along its own paths. Only a positive score is evidence.
    WITH *, [own IN history WHERE own.factor < 1] AS adjusted
    CALL (*) {
      MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
      CALL (*) {
        WITH * WHERE part.shape = 'item links'
        // you -> item -> link -> item
        UNWIND history AS own
        WITH own.item AS via, CASE WHEN part.timed THEN own.lead ELSE own.weight END AS weight,
             served.updating AS updating WHERE weight > 0
        MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: via.itemId}]->(item)
        USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
        WHERE link.weight IS NOT NULL
          AND (updating IS NULL OR coalesce(link.only, model.id) = model.id)
        WITH item, sum(weight * link.weight) AS amount,
             collect([weight * link.weight, via, link]) AS paths
        OPTIONAL MATCH (model)-[ranks:RANKS]->(item)
        RETURN item, CASE WHEN part.timed THEN coalesce(ranks.boost, 1) ELSE 1 END AS factor,
               amount, paths
      UNION ALL
        WITH * WHERE part.shape = 'user links'
        // you -> link -> user -> item
        MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: user.userId}]->(rater)
        USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
        WHERE link.weight IS NOT NULL
          AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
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
          WITH *, [key IN coalesce(served.contexts, []) |
            coalesce(toString(r[key]), '')] AS context,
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
            // A return or a dislike cancels the past.
            reduce(run = {amount: 0}, e IN fitting | CASE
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
          WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0]
            ELSE [top IN runs | top {
            .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t
              ELSE run.time END),
            worth: reduce(sum = 0, run IN runs | sum + run.amount
              * coalesce(served.worths[run.type], 1))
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
              WHEN edge.type = 0 THEN (edge.rating - served.disliked) /
                (served.top - served.disliked)
              WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
                ELSE log(1 + worth) / log(2) END AS weight
          WHERE weight > 0 RETURN item,
            {kind: 'rated', weight: weight, rating: value, event: name} AS theirs
        }
        WITH item, [link.weight * theirs.weight, rater, link, theirs] AS path
        RETURN item, 1 AS factor, sum(path[0]) AS amount, collect(path) AS paths
      UNION ALL
        WITH * WHERE part.shape = 'factors'
        // you -> item -> taste -> item; the paths are spelled out later, for the listed items
        UNWIND history AS own WITH own.item AS via, own.weight AS weight WHERE weight > 0
        MATCH (part)-[fitted:FITTED]->(via)
        WITH collect([x IN fitted.inward | weight * x]) AS vectors WHERE size(vectors) > 0
        WITH [f IN range(0, size(vectors[0]) - 1) |
              reduce(sum = 0.0, v IN vectors | sum + v[f])] AS taste
        MATCH (part)-[fitted:FITTED]->(item)
        WITH item, taste, fitted.outward AS outward
        WITH item, reduce(sum = 0.0, f IN range(0, size(taste) - 1) | sum + taste[f]
          * outward[f]) AS amount
        RETURN item, 1 AS factor, amount, [] AS paths
      UNION ALL
        WITH * WHERE part.shape = 'walk'
        // you -> item -> user -> item -> ..., as walk.cypher has scored it
        UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
        MATCH (item:Item {itemId: walked[1]}) USING INDEX SEEK item:Item(itemId)
        RETURN item, 1 AS factor, walked[2] AS amount, [] AS paths
      UNION ALL
        WITH * WHERE part.shape = 'popularity'
        // no path: the same score for everyone who has an edge
        MATCH (part)-[fitted:FITTED]->(item) WHERE any(own IN history WHERE own.weight >= 0)
        RETURN item, 1 AS factor, fitted.popularity AS amount, null AS paths
      UNION ALL  // you -> an item -> itself
        UNWIND history AS own
        WITH own, own.item AS item, own.again * own.times AS amount
        WHERE amount > 0 AND part.timed AND served.usualRepeat > 0
        OPTIONAL MATCH (model)-[ranks:RANKS]->(item)
        RETURN item, coalesce(ranks.repeat, served.usualRepeat) AS factor, amount,
               [[amount, item, {kind: 'repeat', weight: own.times}]] AS paths
      UNION ALL  // what is popular lately
        MATCH (part)-[fitted:FITTED]->(item) WHERE part.timed
        RETURN item, norm AS factor, fitted.baseline AS amount, null AS paths
      }
      WITH * WHERE CASE true WHEN true THEN true WHEN 'only' THEN item IN seen
        ELSE NOT item IN seen END
        AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
        AND coalesce(item.itemId IN $items, true)
      WITH item, sum(part.weight * factor * amount) AS total,
           collect(item {part, factor, amount, paths}) AS evidence
      WHERE total > 0
      WITH *, coalesce([own IN adjusted WHERE own.item = item][0].factor, 1) AS timing
      WITH *, total * timing AS score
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
          WHEN rule.item IS NOT NULL THEN CASE item.itemId WHEN rule.item THEN rule.factor
            ELSE 1 END
          WHEN any(value IN coalesce([] + item[rule.property], []) WHERE value IN rule.anyOf)
          THEN rule.factor ELSE 1 END) AS boost,
        CASE WHEN request.utility IS NULL THEN 1.0
             WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
             THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
      WITH *, utility * nearness * boost AS gain WHERE gain > 0
      WITH *, coalesce(gain * score, -1) AS strength
      ORDER BY strength * 8388609 - (strength * 8388609 - strength) DESC, item.itemId
      WITH collect(item {item, score, timing, evidence, gain, utility, nearness, boost,
        distance}) AS ranked
      WITH ranked, [pin IN coalesce(request.pin, []) | pin.item] AS ids
      WITH [entry IN ranked WHERE NOT entry.item.itemId IN ids] AS unpinned,
           [entry IN ranked WHERE entry.item.itemId IN ids] AS set_aside
      RETURN set_aside AS scored, ([] + unpinned)[..size($items)] AS best
    }
    CALL (*) {  // If the evidence ran out, popular items fill the list.
      WITH [entry IN best | entry.item] AS taken, [own IN history WHERE own.factor < 1] AS faded
      WHERE size(best) < size($items)
        AND coalesce(false, true)
        AND NOT coalesce(true = 'only', false)
      CALL (*) {
        WITH * WHERE $items IS NULL
        MATCH (model)-[ranks:RANKS]->(item) RETURN item, ranks
      UNION ALL  // An item that is newer than the fit comes last.
        UNWIND $items AS id
        MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
        OPTIONAL MATCH (model)-[ranks:RANKS]->(item) RETURN DISTINCT item, ranks
      }
      WITH *
      WHERE NOT item IN taken
        AND CASE true WHEN true THEN true WHEN 'only' THEN item IN seen
        ELSE NOT item IN seen END
        AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
        AND coalesce(item.itemId IN $items, true)
      WITH item, ranks.popularity AS popularity,
           coalesce([own IN faded WHERE own.item = item][0].factor, 1) AS timing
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
          WHEN rule.item IS NOT NULL THEN CASE item.itemId WHEN rule.item THEN rule.factor
            ELSE 1 END
          WHEN any(value IN coalesce([] + item[rule.property], []) WHERE value IN rule.anyOf)
          THEN rule.factor ELSE 1 END) AS boost,
        CASE WHEN request.utility IS NULL THEN 1.0
             WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
             THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
      WITH *, utility * nearness * boost AS gain WHERE gain > 0
      WITH *, coalesce(gain * timing * popularity, -1) AS strength
      ORDER BY strength * 8388609 - (strength * 8388609 - strength) DESC, item.itemId
      WITH collect(item {item, score: 0.0, timing, gain, utility, nearness, boost,
        distance}) AS ranked
      WITH ranked, [pin IN coalesce(request.pin, []) | pin.item] AS ids
      WITH [entry IN ranked WHERE NOT entry.item.itemId IN ids] AS unpinned,
           [entry IN ranked WHERE entry.item.itemId IN ids] AS set_aside
      RETURN (best + unpinned)[..size($items)] AS list
    }
    CALL (*) {  // A pinned item takes its rank, unless a rule keeps it out.
      UNWIND request.pin AS pin
      WITH CASE WHEN pin.rank >= 1 THEN toInteger(pin.rank)
           ELSE date('a pin needs a rank from 1: ' + coalesce(toString(pin.item), '')) END AS rank,
           pin.item AS id
      MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
      WHERE CASE true WHEN true THEN true WHEN 'only' THEN item IN seen
        ELSE NOT item IN seen END
        AND NOT coalesce(item.itemId IN served.hidden OR item.itemId IN served.ignored, false)
        AND coalesce(item.itemId IN $items, true)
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
          WHEN rule.item IS NOT NULL THEN CASE item.itemId WHEN rule.item THEN rule.factor
            ELSE 1 END
          WHEN any(value IN coalesce([] + item[rule.property], []) WHERE value IN rule.anyOf)
          THEN rule.factor ELSE 1 END) AS boost,
        CASE WHEN request.utility IS NULL THEN 1.0
             WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
             THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
      WITH *, utility * nearness * boost AS gain WHERE gain > 0
      WITH rank, coalesce([entry IN scored WHERE entry.item = item][0], item {
        item, score: 0.0, gain, utility, nearness, boost, distance,
        timing: coalesce([own IN history WHERE own.item = item][0].factor, 1)
      }) AS entry ORDER BY rank
      WITH collect({rank: rank, entry: entry {.*, pinned: true}}) AS pins
      RETURN reduce(shown = list, pin IN pins | shown[..pin.rank - 1] + pin.entry
                    + shown[pin.rank - 1..])[..size($items)] AS arranged
    }
    UNWIND range(0, size(arranged) - 1) AS place
    WITH *, arranged[place] AS entry, arranged[place].item AS item

    // The terms of each listed score.
    CALL (request, served, history, entry, item) {
      UNWIND entry.evidence AS found
      WITH found.part AS part, found.factor AS factor, found.paths AS paths,
           entry.gain * entry.timing * found.part.weight * found.factor AS weighed
      WITH *, COLLECT {
        UNWIND CASE part.shape WHEN 'factors' THEN history END AS own
        WITH own.item AS via, own.weight AS weight
        MATCH (part)-[from:FITTED]->(via) MATCH (part)-[to:FITTED]->(item)
        WITH via, weight, from.inward AS inward, to.outward AS outward
        WITH via, weight,
             reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f]
               * outward[f]) AS link
        WHERE abs(weight * link) > 1e-14
        RETURN [weight * link, via, {kind: 'taste', weight: link}]
      } AS tastes
      UNWIND paths + tastes AS path
      WITH part, factor, path, weighed * path[0] AS contribution WHERE factor <> 0
      WITH CASE WHEN part.pooled THEN part ELSE path[1] END AS via, sum(contribution) AS total,
           collect({part: part, path: path, factor: factor, contribution: contribution}) AS terms
      WITH via, total, terms, CASE WHEN via:GraphcfPart THEN ['people', via.name]
           WHEN terms[0].path[3] IS NULL THEN ['item', via.itemId]
             ELSE ['user', via.userId] END AS node
      WITH *, node[0] = 'item'
        AND coalesce(via.private IN [true, 1, 'true', 'True', 'TRUE', '1'], false) AS private
      ORDER BY private, total * 8388609 - (total * 8388609 - total) DESC, node
      WITH collect({via: via, node: node, total: total, terms: terms}) AS reasons,
           count(nullIf(private, true)) AS public
      WITH reasons, CASE WHEN request.reasons < public THEN request.reasons ELSE public END AS shown
      RETURN reduce(rest = 0.0, reason IN reasons[shown..] | rest + reason.total) AS remainder,
        size(reasons[shown..]) AS others,
        [reason IN reasons[..shown] | head([edge IN [
          CASE reason.node[0] WHEN 'user' THEN reason.terms[0].path[3] WHEN 'item'
            THEN head([own IN history WHERE own.item = reason.via AND own.weight >= 0]) END
        ] | {
          node: reason.node, contribution: reason.total, rating: edge.rating,
          amount: CASE reason.node[0] WHEN 'people'
                  THEN reduce(sum = 0.0, term IN reason.terms | sum + term.path[0]) END,
          title: head([via IN [reason.via] WHERE reason.node[0] = 'item' | via.title]),
          paths: [term IN reason.terms WHERE reason.node[0] <> 'people' |
            head([link IN [term.path[2]] | {
              part: term.part.name, contribution: term.contribution,
              steps:
                CASE WHEN reason.node[0] = 'user' THEN
                [{kind: coalesce(link.kind, CASE WHEN link.follows THEN 'follows'
                    WHEN link.hops IS NULL THEN 'link' ELSE 'trust' END),
                  weight: link.weight, support: link.support}, edge] ELSE
                [edge {.kind, .rating, .event, .times, .time, weight: term.path[0] / link.weight,
                      latest: term.part.timed AND served.recency <> 0 AND edge.later = 0}]
                + CASE link.kind WHEN 'taste' THEN [{kind: 'taste', weight: 1.0}] ELSE [] END
                + [{kind: coalesce(link.kind, CASE WHEN link.follows THEN 'follows'
                     WHEN link.hops IS NULL THEN 'link' ELSE 'trust' END),
                   weight: term.factor * link.weight, support: link.support}] END,
              shared: CASE WHEN link.attributes IS NOT NULL THEN link {.attributes, .shares} END
            }])]
        }])] AS because
    }
    RETURN item.itemId AS item, item.title AS title, entry.gain * entry.score AS score,
           coalesce(entry.evidence, entry.pinned) IS NULL AS fallback, because,
           reduce(sum = 0.0, found IN [found IN coalesce(entry.evidence, [])
             WHERE found.paths IS NULL]
             | sum + entry.gain * entry.timing * found.part.weight * found.factor * found.amount
           ) AS baseline,
           remainder, entry.distance AS distance,
           entry {.utility, .boost, .timing, distance: entry.nearness} AS gains
    ORDER BY place  }
  RETURN collect({item: item, title: title, score: score, fallback: fallback,
                  because: because}) AS scored
}
WITH request, scored, [entry IN scored | entry.item] AS taken,
     COLLECT { UNWIND $items AS id RETURN DISTINCT id } AS given
WITH *, scored + COLLECT {
  UNWIND [id IN given WHERE NOT id IN taken] AS id
  OPTIONAL MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
  RETURN {item: id, title: item.title, score: 0.0, fallback: true, because: []}
} AS list
// A pinned item has its rank already, unless the list was too short for that.
WITH *, [pin IN COLLECT { UNWIND request.pin AS pin RETURN pin ORDER BY pin.rank }
         WHERE pin.item IN taken] AS pins
WITH *, [entry IN list WHERE none(pin IN pins WHERE pin.item = entry.item)] AS others
WITH *, COLLECT {
  UNWIND range(0, size(others) - 1) AS place
  WITH others[place] AS entry, place, coalesce(request.weight, 0) AS weight
  WITH *, [at IN range(0, size(given) - 1) WHERE given[at] = entry.item][0] AS at
  RETURN entry ORDER BY round((1.0 - weight) * place + weight * at, 9), at
} AS ordered
UNWIND reduce(shown = ordered, pin IN pins | shown[..pin.rank - 1]
  + [entry IN list WHERE entry.item = pin.item] + shown[pin.rank - 1..]) AS entry
RETURN entry.item AS item, entry.title AS title, entry.score AS score,
       entry.fallback AS fallback, entry.because AS because
