// The rating that a user would give an item, with the votes behind it.
//
// Parameters  $model, $user (null with a history), and $item: an id, or a list of ids.
// Request     reasons: how many, null for all. Optional: history: [{item, rating}]
//             context: {name: text}
//             strict: false, to predict an unknown item from averages instead of leaving it out
// Columns     item, title, value, support, fallback, because (as in recommend.cypher), and
//             score = baseline + contributions + remainder: the value before clipping or,
//             where the model votes for a level, that level's share of the votes
WITH {reasons: 5} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'context', 'history', 'reasons', 'session', 'strict'
] OR date('unknown option ' + name) IS NULL)
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH request, model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL AND served.predicts THEN true
  ELSE date('no model that predicts is named ' + coalesce(served.model, $model)) IS NULL END
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
WITH * WHERE user IS NOT NULL
   OR $user IS NULL AND coalesce(request.history, request.session) IS NOT NULL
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
    WHERE (edge.type = 0 OR served.top IS NULL)
    WITH * WHERE NOT item.itemId IN [entry IN coalesce(coalesce(request.history, request.session),
      []) |
      CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END]
    RETURN item {item, weight, has: coalesce(served.owned[edge.type], true),
      times: edge.times, time: CASE WHEN coalesce(served.dated, true)
        THEN nullIf(edge.time, -Inf) END,
      kind: 'rated', rating: value, event: name} AS own
  UNION ALL  // What the request names comes after all of them.
    UNWIND range(0, coalesce(size(coalesce(request.history, request.session)), 0) - 1) AS at
    WITH at, coalesce(request.history, request.session)[at] AS entry
    WITH CASE WHEN entry IS :: MAP THEN entry.item ELSE entry END AS id, at,
         toFloat(coalesce(CASE WHEN entry IS :: MAP THEN entry.rating END, served.top, 1)) AS value
    MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId)
    WITH item, max(at) AS at, max([at, value])[1] AS last, sum(value) AS worth
    WITH item, worth, CASE WHEN served.top IS NOT NULL THEN {type: 0, rating: last} END AS edge,
         2.0 ^ 52 + CASE WHEN request.session IS NULL THEN 0 ELSE at END AS time
    WITH item, time, coalesce(edge.rating, worth) AS value,
         CASE
           WHEN item.itemId IN served.ignored OR edge.rating <= served.disliked THEN 0.0
           WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
           WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
             ELSE log(1 + worth) / log(2) END AS weight
    RETURN item {item, weight, time, has: true, times: 1, kind: 'rated', rating: value} AS own
  }
  RETURN collect(own) AS history, collect(CASE WHEN own.has THEN own.item END) AS seen
}

// The user's own offset, spread and mean follow from those ratings, for each part of the model.
CALL (model, history) {
  MATCH (model)-[:HAS_PART]->(part) WHERE part.share <> 0
  WITH part ORDER BY part.order
  WITH part, COLLECT {
    UNWIND history AS mine
    WITH mine, mine.item AS rated
    OPTIONAL MATCH (part)-[fitted:FITTED]->(rated)
    RETURN mine.rating - coalesce(fitted.offset, part.newItemOffset)
  } AS residuals, size(history) AS count
  WITH part, residuals, count,
       CASE WHEN part.userDamping IS NULL OR count = 0 THEN 0.0
            ELSE reduce(sum = 0.0, x IN residuals | sum + x) / (count
              + part.userDamping) END AS offset
  WITH part, count, offset,
       CASE WHEN part.normalisation <> 'user-z' THEN 1.0 WHEN count < 2 THEN 0.0
            ELSE sqrt(reduce(sum = 0.0, x IN residuals | sum
              + (x - offset) ^ 2) / (count - 1)) END AS spread
  RETURN collect({part: part, offset: offset, spread: spread, mean: CASE count WHEN 0 THEN part.mean
           ELSE reduce(sum = 0.0, mine IN history | sum + mine.rating) / count END}) AS frames
}
// For factors, those ratings also set the equations that the user's taste solves.
CALL (request, history, frames) {
  UNWIND frames AS own
  WITH own, own.part AS part
  WITH own, part, range(0, coalesce(size(part.penalties), 0) - 1) AS factors, COLLECT {
    UNWIND CASE part.shape WHEN 'factors' THEN history END AS mine
    WITH mine, mine.item AS rated
    MATCH (part)-[fitted:FITTED]->(rated)
    RETURN fitted {.loading, .doubt, .hint, rated, z: mine.rating - own.offset - fitted.offset}
  } AS basis
  WITH own, part, factors, basis, [f IN factors | [x IN basis | x.loading[f]]] AS columns,
       [f IN factors | reduce(sum = part.penalties[f], x IN basis | sum + x.doubt[f])] AS ridge
  WITH own {.*, basis: basis, factors: factors, columns: columns, ridge: ridge, curvature:
         [f IN factors | reduce(sum = ridge[f], x IN columns[f] | sum + x * x)]} AS own,
       // The taste itself serves for any number of items, but gives no reasons.
       CASE WHEN request.reasons = 0 AND size(basis) > 0 THEN [f IN factors |
         reduce(sum = 0.0, x IN basis | sum + x.z * x.loading[f] + x.hint[f] / sqrt(size(basis)))
       ] END AS pull
  WITH own, pull, range(0, size(own.basis) - 1) AS places
  WITH own, reduce(
    now = {vector: [f IN own.factors | 0.0], fit: [j IN places | 0.0]},
    f IN CASE WHEN pull IS NOT NULL THEN own.part.sweep END |
    [column IN [own.columns[f]] | [fit IN [now.fit] | [change IN [
      reduce(slope = pull[f] - own.ridge[f] * now.vector[f], j IN places | slope - column[j]
        * fit[j])
      / own.curvature[f]
    ] | {
      vector: [g IN own.factors | now.vector[g] + CASE g WHEN f THEN change ELSE 0.0 END],
      fit: [j IN places | fit[j] + change * column[j]]
    }][0]][0]][0]
  ).vector AS solution
  RETURN collect(own {.*, taste: solution}) AS solved
}
WITH request, served, model, user, history, solved AS frames, [mine IN history | mine.item] AS rated
UNWIND $item AS wanted
OPTIONAL MATCH (target:Item {itemId: wanted}) USING INDEX SEEK target:Item(itemId)
WITH * WHERE size(frames) > 0 AND (target IS NOT NULL OR request.strict = false)

CALL (request, served, model, user, history, rated, frames, target) {
  UNWIND frames AS own
  WITH own, own.part AS part
  OPTIONAL MATCH (part)-[fitted:FITTED]->(target)
  WITH own, part, coalesce(fitted.offset, part.newItemOffset) AS itemOffset,
       coalesce(fitted.spread, 1.0) AS itemSpread
  // The k strongest links that have a rating vote. Each rating has its own centre and spread.
  CALL (request, served, model, user, history, rated, target, own, part, itemOffset, itemSpread) {
    WITH * WHERE part.shape = 'item links'
    // you -> item -> link -> target
    MATCH (via)-[link:SIMILAR]->(target) WHERE via IN rated AND link.graphcfPart = part.id
      AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
    WITH link ORDER BY link.weight DESC, link.source
    WITH collect(link) AS links
    UNWIND links[..part.k] AS link
    WITH link, startNode(link) AS via
    MATCH (part)-[voter:FITTED]->(via)
    RETURN collect({path: [via, link], weight: link.weight,
                    rating: head([mine IN history WHERE mine.item = via]).rating,
                    centre: own.offset + voter.offset, spread: own.spread * voter.spread}) AS votes
  UNION ALL
    WITH * WHERE part.shape = 'user links'
    // you -> link -> user -> target
    MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: user.userId}]->(rater)
    USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
    WHERE link.weight IS NOT NULL
      AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
    CALL (request, served, model, rater, target) {
      WITH target AS item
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
      WITH *, CASE WHEN runs IS NULL AND events[0].amount > 0 THEN events[0]
        ELSE [top IN runs | top {
        .*, time: reduce(t = -Inf, run IN runs | CASE WHEN t > run.time THEN t ELSE run.time END),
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
          WHEN edge.type = 0 THEN (edge.rating - served.disliked) / (served.top - served.disliked)
          WHEN worth > 1 AND served.top IS NOT NULL THEN 1.0
            ELSE log(1 + worth) / log(2) END AS weight
      WHERE (edge.type = 0 OR served.top IS NULL)
        RETURN {kind: 'rated', weight: weight, rating: value, event: name} AS theirs
    }
    MATCH (part)-[voter:FITTED]->(rater)
    WITH link, rater, theirs, voter ORDER BY link.weight DESC, rater.userId
    RETURN collect({
      path: [rater, link, theirs],
      // A link of horting maps the rating onto the user's own scale.
      weight: CASE WHEN part.maps THEN abs(link.weight) ELSE link.weight END,
      rating: coalesce(link.slope * theirs.rating + link.offset, theirs.rating),
      centre: CASE WHEN part.maps THEN own.offset ELSE voter.offset END + itemOffset,
      spread: voter.spread * itemSpread
    }) AS votes
  }
  WITH own, part, own.offset + itemOffset AS centre, own.spread * itemSpread AS spread,
       reduce(all = [], some IN collect(votes[..part.k]) | all + some) AS votes
  WITH own, part, centre, spread, [vote IN votes | vote {.*, deviation:
         CASE WHEN vote.spread > 0 AND abs(vote.rating - vote.centre) > 1e-12 * abs(vote.rating)
              THEN (vote.rating - vote.centre) / vote.spread ELSE 0.0 END}] AS votes

  // centre + spread * sum(weight * deviation) / divisor, or else the level with the most weight.
  CALL (own, part, centre, spread, votes, target) {
    WITH CASE part.combine
           WHEN 'mean' THEN reduce(sum = part.damping, vote IN votes | sum + abs(vote.weight))
           WHEN 'root' THEN sqrt(size(votes)) ELSE 1.0 END AS divisor
    WHERE coalesce(part.combine, '') <> 'vote'
    RETURN null AS level, size(votes) AS voters,
           CASE WHEN part.normalisation = 'none' AND size(votes) = 0 AND part.k IS NOT NULL
                THEN own.mean ELSE centre END AS base,
           [vote IN votes WHERE vote.deviation <> 0 AND spread > 0 |
             [vote.weight * vote.deviation * spread / divisor] + vote.path] AS paths
  UNION ALL
    WITH [vote IN votes WHERE vote.weight > 0] AS cast WHERE part.combine = 'vote'
    WITH cast, reduce(sum = 0.0, vote IN cast | sum + vote.weight) AS turnout
    WITH cast, turnout, COLLECT {
      UNWIND cast AS vote
      WITH vote.rating AS level, sum(vote.weight / turnout) AS share
      RETURN level ORDER BY floor(share * 1e9 + 0.5) DESC, level DESC
    }[0] AS winner
    RETURN coalesce(winner, part.usual) AS level, size(cast) AS voters, 0.0 AS base,
           [vote IN cast WHERE vote.rating = winner | [vote.weight / turnout] + vote.path] AS paths
  UNION ALL
    // Factors add taste . loading to the centre: the solver is symmetric, so solving for the
    // target's loading instead gives the same sum, rating by rating.
    WITH * WHERE size(own.basis) > 0
    MATCH (part)-[fitted:FITTED]->(target) WHERE any(x IN fitted.loading WHERE x <> 0)
    WITH fitted.loading AS loading
    CALL (own, loading) {
      WITH own, CASE WHEN own.taste IS NULL THEN loading END AS pull
      WITH own, pull, range(0, size(own.basis) - 1) AS places
      WITH own, reduce(
        now = {vector: [f IN own.factors | 0.0], fit: [j IN places | 0.0]},
        f IN CASE WHEN pull IS NOT NULL THEN own.part.sweep END |
        [column IN [own.columns[f]] | [fit IN [now.fit] | [change IN [
          reduce(slope = pull[f] - own.ridge[f] * now.vector[f], j IN places | slope - column[j]
            * fit[j])
          / own.curvature[f]
        ] | {
          vector: [g IN own.factors | now.vector[g] + CASE g WHEN f THEN change ELSE 0.0 END],
          fit: [j IN places | fit[j] + change * column[j]]
        }][0]][0]][0]
      ).vector AS solution
      RETURN solution
    }
    RETURN null AS level, size(own.basis) AS voters, 0.0 AS base, CASE WHEN solution IS NULL
      THEN [[reduce(sum = 0.0, f IN range(0, size(loading) - 1) | sum + loading[f] * own.taste[f])]]
      ELSE COLLECT {
        UNWIND own.basis AS x
        WITH x, reduce(sum = 0.0, f IN range(0, size(solution) - 1) | sum + solution[f]
          * x.loading[f]) AS link,
             reduce(sum = 0.0, f IN range(0, size(solution) - 1) | sum + solution[f]
               * x.hint[f]) AS hinted
        WITH x, link, x.z * link + hinted / sqrt(size(own.basis)) AS term WHERE abs(term) > 1e-14
        RETURN [term, x.rated, {kind: 'taste', weight: link}]
      } END AS paths
  }
  RETURN max(level) AS level, max(voters) AS support, sum(part.share * base) AS baseline,
         sum(part.share * reduce(sum = base, path IN paths | sum + path[0])) AS score,
         collect(part {part, paths, spread, votes}) AS evidence
}

CALL (request, served, history, evidence) {
  UNWIND evidence AS found
  UNWIND found.paths AS path
  WITH found.part AS part, 1 AS factor, path, found.part.share * path[0] AS contribution
  WITH CASE WHEN part.pooled THEN part ELSE path[1] END AS via, sum(contribution) AS total,
       collect({part: part, path: path, factor: factor, contribution: contribution}) AS terms
  WITH via, total, terms, CASE WHEN via:GraphcfPart THEN ['people', via.name]
       WHEN terms[0].path[3] IS NULL THEN ['item', via.itemId] ELSE ['user', via.userId] END AS node
  WITH *, node[0] = 'item'
    AND coalesce(via.private IN [true, 1, 'true', 'True', 'TRUE', '1'], false) AS private
  ORDER BY private, abs(total) * 8388609 - (abs(total) * 8388609 - abs(total)) DESC, node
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
            [edge {.kind, .rating, .event, .times, .time, .weight}]
            + CASE link.kind WHEN 'taste' THEN [{kind: 'taste', weight: 1.0}] ELSE [] END
            + [{kind: coalesce(link.kind, CASE WHEN link.follows THEN 'follows'
                 WHEN link.hops IS NULL THEN 'link' ELSE 'trust' END),
               weight: link.weight, support: link.support}] END,
          shared: CASE WHEN link.attributes IS NOT NULL THEN link {.attributes, .shares} END
        }])]
    }])] AS because
}
RETURN wanted AS item, target.title AS title,
       CASE WHEN level IS NOT NULL THEN level WHEN NOT model.clips THEN score
            WHEN score < model.bottom THEN model.bottom WHEN score > model.top THEN model.top
            ELSE score END AS value,
       support, support = 0 AS fallback, because, score, baseline, remainder, level
