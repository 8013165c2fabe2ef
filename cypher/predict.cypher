// The rating that a user would give an item, with the votes behind it.
//
// Parameters  $model, $user (null with a history), and $item: an id, or a list of ids.
// Request     reasons: how many, null for all. Optional: history: [{item, rating}]   context: {name: text}
//             strict: false, to predict an unknown item from averages instead of leaving it out
// Columns     item, title, value, support, fallback, because (as in recommend.cypher), and
//             score = baseline + contributions + remainder: the value before clipping or,
//             where the model votes for a level, that level's share of the votes
WITH {reasons: 5} AS request

// <asker> The generation that is served now, and the asker's ratings as they are now.
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
WITH request, model, user WHERE user IS NOT NULL OR request.history IS NOT NULL
CALL (request, model, user) {
  MATCH (user)-[r:RATED]->(item:Item)
  WITH user AS rater, item, r
  // <rating> Of parallel ratings the latest counts, else the highest; those of several contexts
  // are averaged. Counts and events add up. With a half-life, the weight fades with age.
  WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value,
       all(name IN coalesce(keys(request.context), []) WHERE toString(r[name]) = request.context[name]) AS fits
  WHERE NOT isNaN(value) AND coalesce(fits, true)
  WITH rater, item, fits, [name IN model.contexts | r[name]] AS context, max(r.timestamp) AS time,
       sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
       max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
  WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
  WITH rater, item, sum(total) AS total, max(time) AS time,
       coalesce(avg(CASE WHEN fits THEN latest END), avg(latest)) AS level
  WITH rater, item, total, level, CASE WHEN model.halfLife IS NULL THEN null
       WHEN time IS :: INTEGER | FLOAT THEN model.now - time / model.ticks
       ELSE model.now - datetime(toString(time)).epochMillis / 1e3 END AS age
  WITH rater, item, age, CASE WHEN model.top IS NULL THEN total ELSE level END AS rating,
       CASE WHEN age > 0 THEN 0.5 ^ (age / model.halfLife) ELSE 1.0 END *
       CASE WHEN model.top IS NULL THEN log(1 + total) / log(2) WHEN level <= model.disliked THEN 0.0
            ELSE (level - model.disliked) / (model.top - model.disliked) END AS weight
  // </rating>
  RETURN collect({kind: 'rated', to: item, rating: rating, weight: weight}) AS stored
}
WITH request, model, user, stored + COLLECT {
  UNWIND request.history AS entry
  MATCH (item:Item {itemId: entry.item}) USING INDEX SEEK item:Item(itemId)
  WITH item, toFloat(coalesce(entry.rating, model.top, 1)) AS rating
  RETURN {kind: 'rated', to: item, rating: rating, weight:
       CASE WHEN model.top IS NULL THEN log(1 + rating) / log(2)
            WHEN rating <= model.disliked THEN 0.0
            ELSE (rating - model.disliked) / (model.top - model.disliked) END}
} AS ratings
// </asker>

// The asker's own offset, spread and mean follow from those ratings, for each part of the model.
CALL (model, ratings) {
  MATCH (model)-[:HAS_PART]->(part) WHERE part.share <> 0
  WITH part ORDER BY part.order
  WITH part, COLLECT {
    UNWIND ratings AS mine
    WITH mine, mine.to AS rated
    OPTIONAL MATCH (part)-[fitted:FITTED]->(rated)
    RETURN mine.rating - coalesce(fitted.offset, part.newItemOffset)
  } AS residuals, size(ratings) AS count
  WITH part, residuals, count,
       CASE WHEN part.userDamping IS NULL OR count = 0 THEN 0.0
            ELSE reduce(sum = 0.0, x IN residuals | sum + x) / (count + part.userDamping) END AS offset
  WITH part, count, offset,
       CASE WHEN part.normalisation <> 'user-z' THEN 1.0 WHEN count < 2 THEN 0.0
            ELSE sqrt(reduce(sum = 0.0, x IN residuals | sum + (x - offset) ^ 2) / (count - 1)) END AS spread
  RETURN collect({part: part, offset: offset, spread: spread, mean: CASE count WHEN 0 THEN part.mean
           ELSE reduce(sum = 0.0, mine IN ratings | sum + mine.rating) / count END}) AS frames
}

// For factors, those ratings also set the equations that the asker's taste solves.
CALL (request, ratings, frames) {
  UNWIND frames AS own
  WITH own, own.part AS part
  WITH own, part, range(0, coalesce(size(part.penalties), 0) - 1) AS factors, COLLECT {
    UNWIND CASE part.shape WHEN 'factors' THEN ratings END AS mine
    WITH mine, mine.to AS rated
    MATCH (part)-[fitted:FITTED]->(rated)
    RETURN fitted {.loading, .doubt, .hint, step: mine, z: mine.rating - own.offset - fitted.offset}
  } AS basis
  WITH own, part, factors, basis, [f IN factors | [x IN basis | x.loading[f]]] AS columns,
       [f IN factors | reduce(sum = part.penalties[f], x IN basis | sum + x.doubt[f])] AS ridge
  WITH own {.*, basis: basis, factors: factors, columns: columns, ridge: ridge, curvature:
         [f IN factors | reduce(sum = ridge[f], x IN columns[f] | sum + x * x)]} AS own,
       // The taste itself serves for any number of items, but gives no reasons.
       CASE WHEN request.reasons = 0 AND size(basis) > 0 THEN [f IN factors |
         reduce(sum = 0.0, x IN basis | sum + x.z * x.loading[f] + x.hint[f] / sqrt(size(basis)))
       ] END AS pull
  // <solve> Gauss-Seidel sweeps for the right-hand side `pull`, one factor at a time.
  WITH own, pull, range(0, size(own.basis) - 1) AS places
  WITH own, reduce(
    now = {vector: [f IN own.factors | 0.0], fit: [j IN places | 0.0]},
    f IN CASE WHEN pull IS NOT NULL THEN own.part.sweep END |
    [column IN [own.columns[f]] | [fit IN [now.fit] | [change IN [
      reduce(slope = pull[f] - own.ridge[f] * now.vector[f], j IN places | slope - column[j] * fit[j])
      / own.curvature[f]
    ] | {
      vector: [g IN own.factors | now.vector[g] + CASE g WHEN f THEN change ELSE 0.0 END],
      fit: [j IN places | fit[j] + change * column[j]]
    }][0]][0]][0]
  ).vector AS solution
  // </solve>
  RETURN collect(own {.*, taste: solution}) AS solved
}
WITH request, model, user, ratings, solved AS frames, [mine IN ratings | mine.to] AS seen
UNWIND $item AS wanted
OPTIONAL MATCH (target:Item {itemId: wanted}) USING INDEX SEEK target:Item(itemId)
WITH * WHERE size(frames) > 0 AND (target IS NOT NULL OR request.strict = false)

CALL (request, model, user, ratings, seen, frames, target) {
  UNWIND frames AS own
  WITH own, own.part AS part
  OPTIONAL MATCH (part)-[fitted:FITTED]->(target)
  WITH own, part, coalesce(fitted.offset, part.newItemOffset) AS itemOffset,
       coalesce(fitted.spread, 1.0) AS itemSpread

  // The k strongest links that have a rating vote. Each rating has its own centre and spread.
  CALL (request, model, user, ratings, seen, target, own, part, itemOffset, itemSpread) {
    // you -> rated -> item -> link -> target
    CALL (seen, target, part) {
      UNWIND CASE part.shape WHEN 'item links' THEN 1 END AS once
      MATCH (rated)-[link:SIMILAR]->(target) WHERE rated IN seen AND link.graphcfPart = part.id
      WITH link ORDER BY link.weight DESC, link.source
      RETURN collect(link) AS links
    }
    UNWIND links[..part.k] AS link
    WITH link, startNode(link) AS rated
    WITH link, rated, [mine IN ratings WHERE mine.to = rated][0] AS mine
    MATCH (part)-[voter:FITTED]->(rated)
    RETURN collect({steps: [mine, link], weight: link.weight, rating: mine.rating,
                    centre: own.offset + voter.offset, spread: own.spread * voter.spread}) AS votes
  UNION ALL
    // you -> link -> user -> rated -> target
    UNWIND CASE part.shape WHEN 'user links' THEN user.userId END AS source
    MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: source}]->(rater)
    USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight) WHERE link.weight IS NOT NULL
    CALL (request, model, rater, target) {
      MATCH (rater)-[r:RATED]->(target)
      WITH target AS item, r
      // <rating> Of parallel ratings the latest counts, else the highest; those of several contexts
      // are averaged. Counts and events add up. With a half-life, the weight fades with age.
      WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value,
           all(name IN coalesce(keys(request.context), []) WHERE toString(r[name]) = request.context[name]) AS fits
      WHERE NOT isNaN(value) AND coalesce(fits, true)
      WITH rater, item, fits, [name IN model.contexts | r[name]] AS context, max(r.timestamp) AS time,
           sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
           max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
      WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
      WITH rater, item, sum(total) AS total, max(time) AS time,
           coalesce(avg(CASE WHEN fits THEN latest END), avg(latest)) AS level
      WITH rater, item, total, level, CASE WHEN model.halfLife IS NULL THEN null
           WHEN time IS :: INTEGER | FLOAT THEN model.now - time / model.ticks
           ELSE model.now - datetime(toString(time)).epochMillis / 1e3 END AS age
      WITH rater, item, age, CASE WHEN model.top IS NULL THEN total ELSE level END AS rating,
           CASE WHEN age > 0 THEN 0.5 ^ (age / model.halfLife) ELSE 1.0 END *
           CASE WHEN model.top IS NULL THEN log(1 + total) / log(2) WHEN level <= model.disliked THEN 0.0
                ELSE (level - model.disliked) / (model.top - model.disliked) END AS weight
      // </rating>
      RETURN {kind: 'rated', rating: rating, weight: weight} AS theirs
    }
    MATCH (part)-[voter:FITTED]->(rater)
    WITH link, rater, theirs, voter ORDER BY link.weight DESC, rater.userId
    RETURN collect({
      steps: [link{.*, to: rater}, theirs],
      // A link of horting maps the rating onto the asker's own scale.
      weight: CASE WHEN part.maps THEN abs(link.weight) ELSE link.weight END,
      rating: coalesce(link.slope * theirs.rating + link.offset, theirs.rating),
      centre: CASE WHEN part.maps THEN own.offset ELSE voter.offset END + itemOffset,
      spread: voter.spread * itemSpread
    }) AS votes
  }
  WITH own, part, own.offset + itemOffset AS centre, own.spread * itemSpread AS spread,
       reduce(all = [], some IN collect(votes[..part.k]) | all + some) AS votes

  // centre + spread * sum(weight * z) / divisor, or else the level with the most weight behind it.
  CALL (own, part, centre, spread, votes, target) {
    WITH CASE part.combine
           WHEN 'mean' THEN reduce(sum = part.damping, vote IN votes | sum + abs(vote.weight))
           WHEN 'root' THEN sqrt(size(votes)) ELSE 1.0 END AS divisor
    WHERE coalesce(part.combine, '') <> 'vote'
    RETURN null AS level, size(votes) AS voters,
           CASE WHEN part.normalisation = 'none' AND size(votes) = 0 AND part.k IS NOT NULL
                THEN own.mean ELSE centre END AS base,
           [vote IN votes WHERE vote.spread > 0 AND spread > 0
                            AND abs(vote.rating - vote.centre) > 1e-12 * abs(vote.rating) |
             [vote.steps, vote.weight * (vote.rating - vote.centre) / vote.spread * spread / divisor]
           ] AS terms
  UNION ALL
    WITH [vote IN votes WHERE vote.weight > 0] AS cast WHERE part.combine = 'vote'
    WITH cast, reduce(sum = 0.0, vote IN cast | sum + vote.weight) AS turnout
    WITH cast, turnout, COLLECT {
      UNWIND cast AS vote
      WITH vote.rating AS level, sum(vote.weight / turnout) AS share
      RETURN level ORDER BY floor(share * 1e9 + 0.5) DESC, level DESC
    }[0] AS winner
    RETURN coalesce(winner, part.usual) AS level, size(cast) AS voters, 0.0 AS base,
           [vote IN cast WHERE vote.rating = winner | [vote.steps, vote.weight / turnout]] AS terms
  UNION ALL
    // Factors add taste . loading to the centre: the solver is symmetric, so solving for the
    // target's loading instead gives the same sum, rating by rating.
    UNWIND CASE WHEN size(own.basis) > 0 THEN 1 END AS once
    MATCH (part)-[fitted:FITTED]->(target) WHERE any(x IN fitted.loading WHERE x <> 0)
    WITH fitted.loading AS loading
    CALL (own, loading) {
      WITH own, CASE WHEN own.taste IS NULL THEN loading END AS pull
      // <solve> Gauss-Seidel sweeps for the right-hand side `pull`, one factor at a time.
      WITH own, pull, range(0, size(own.basis) - 1) AS places
      WITH own, reduce(
        now = {vector: [f IN own.factors | 0.0], fit: [j IN places | 0.0]},
        f IN CASE WHEN pull IS NOT NULL THEN own.part.sweep END |
        [column IN [own.columns[f]] | [fit IN [now.fit] | [change IN [
          reduce(slope = pull[f] - own.ridge[f] * now.vector[f], j IN places | slope - column[j] * fit[j])
          / own.curvature[f]
        ] | {
          vector: [g IN own.factors | now.vector[g] + CASE g WHEN f THEN change ELSE 0.0 END],
          fit: [j IN places | fit[j] + change * column[j]]
        }][0]][0]][0]
      ).vector AS solution
      // </solve>
      RETURN solution
    }
    RETURN null AS level, size(own.basis) AS voters, 0.0 AS base, CASE WHEN solution IS NULL
      THEN [[null, reduce(sum = 0.0, f IN own.factors | sum + own.taste[f] * loading[f])]]
      ELSE COLLECT {
        UNWIND own.basis AS x
        WITH x, reduce(sum = 0.0, f IN own.factors | sum + x.loading[f] * solution[f]) AS link,
             reduce(sum = 0.0, f IN own.factors | sum + x.hint[f] * solution[f]) AS hinted
        WITH x, link, x.z * link + hinted / sqrt(size(own.basis)) AS term WHERE abs(term) > 1e-14
        RETURN [[x.step, {kind: 'taste', weight: 1.0}, {kind: 'taste', weight: link}], term]
      } END AS terms
  }
  RETURN max(level) AS level, max(voters) AS support, sum(part.share * base) AS baseline,
         sum(part.share * reduce(sum = base, term IN terms | sum + term[1])) AS score,
         collect([part, terms]) AS evidence
}

CALL (request, evidence) {
  UNWIND evidence AS found
  UNWIND found[1] AS term
  WITH found[0] AS part, term[0] AS steps, found[0].share * term[1] AS contribution, true AS bySize
  // <reasons> Paths whose first step leads to the same node make one reason.
  WITH steps[0].to AS via, bySize, sum(contribution) AS total,
       collect({part: part, steps: steps, contribution: contribution}) AS paths
  WITH via, total, paths, CASE WHEN bySize THEN abs(total) ELSE total END AS strength,
       CASE WHEN paths[0].steps[0].kind = 'rated' THEN ['item', via.itemId]
            ELSE ['user', via.userId] END AS node
  ORDER BY floor(strength * 1e9 + 0.5) DESC, node
  WITH collect({via: via, node: node, total: total, paths: paths}) AS reasons
  WITH reasons, coalesce(request.reasons, size(reasons)) AS shown
  RETURN reduce(rest = 0.0, reason IN reasons[shown..] | rest + reason.total) AS remainder,
    [reason IN reasons[..shown] | {
      node: reason.node, contribution: reason.total,
      title: [via IN [reason.via] WHERE reason.node[0] = 'item' | via.title][0],
      rating: [step IN reason.paths[0].steps WHERE step.kind = 'rated' | step.rating][0],
      paths: [path IN reason.paths | {
        part: path.part.name, contribution: path.contribution,
        steps: [step IN path.steps | {
          kind: coalesce(step.kind, CASE WHEN step.hops IS NULL THEN 'link' ELSE 'trust' END),
          weight: step.weight, rating: step.rating, support: step.support}],
        shared: [step IN path.steps WHERE step.attributes IS NOT NULL | step{.attributes, .shares}][0]
      }]
    }] AS because
  // </reasons>
}
RETURN wanted AS item, target.title AS title,
       CASE WHEN level IS NOT NULL THEN level WHEN NOT model.clips THEN score
            WHEN score < model.bottom THEN model.bottom WHEN score > model.top THEN model.top
            ELSE score END AS value,
       support, support = 0 AS fallback, because, score, baseline, remainder, level
