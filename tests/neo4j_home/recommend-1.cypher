// A user's best items, each with its reasons. It serves a model of any shape.
//
// Parameters  $model, and $user (null with a history). An unknown one gives no rows.
// Request     n; reasons: how many for each item, null for all. Optional:
//             history: [{item, rating}]   exclude: [id]   among: [id]   repeats: true   fill: false
//             where: [{property, anyOf: [value]} or {property, min, max}]
//             within: [id], a second `among`, for the items that a pattern of your own finds
//             context: {name: text}   utility: a property that multiplies the score
//             near: {latitude, longitude}, with radius or decay (which halves a score), in km
//             explain: an item's id, to get that item alone, even if its score is negative
//             walked: the [part, id, score] rows of walk.cypher; without them a walk gives no rows
// Columns     item, title, score, fallback, baseline, remainder, distance, gains,
//             because: [{node, title, rating, contribution, paths}]
WITH {n: 10, reasons: 5} AS request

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

WITH request, model, user, ratings, COLLECT {
  UNWIND CASE WHEN request.explain IS NULL THEN model.model END AS name
  MATCH (served:GraphcfModel {name: name}) UNWIND served.hidden AS id
  MATCH (item:Item {itemId: id}) USING INDEX SEEK item:Item(itemId) RETURN item
} + CASE WHEN request.repeats THEN [] ELSE [mine IN ratings | mine.to] + COLLECT {
  UNWIND keys(request.context)[..1] AS any // what was rated in another context is seen too
  MATCH (user)-[:RATED]->(item:Item) RETURN item
} END AS seen
WHERE request.walked IS NOT NULL
   OR NOT EXISTS { (model)-[:HAS_PART]->(part {shape: 'walk'}) WHERE part.weight <> 0 }

// Each part of the model scores items along its own paths. A path is a list of steps.
CALL (request, model, user, ratings, seen) {
  MATCH (model)-[:HAS_PART]->(part) WHERE part.weight <> 0
  WITH part ORDER BY part.order
  CALL (request, model, user, ratings, part) {
    // you -> rated -> item -> link -> item
    UNWIND CASE part.shape WHEN 'item links' THEN range(0, size(ratings) - 1) END AS at
    WITH at, ratings[at].to AS rated, ratings[at].weight AS weight WHERE weight > 0
    WITH at, weight, rated.itemId AS source
    MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: source}]->(item)
    USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight) WHERE link.weight IS NOT NULL
    RETURN item, sum(weight * link.weight) AS amount, 0.0 AS base,
           {ratings: collect(at), links: collect(link)} AS trail
  UNION ALL
    // you -> link -> user -> rated -> item
    UNWIND CASE part.shape WHEN 'user links' THEN user.userId END AS source
    MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: source}]->(rater)
    USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight) WHERE link.weight IS NOT NULL
    WITH rater, link{.*, to: rater} AS peer
    CALL (request, model, rater) {
      MATCH (rater)-[r:RATED]->(item:Item)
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
      WITH item, rating, weight WHERE weight > 0
      RETURN item, {kind: 'rated', rating: rating, weight: weight} AS theirs
    }
    RETURN item, sum(peer.weight * theirs.weight) AS amount, 0.0 AS base,
           {paths: collect([peer, theirs])} AS trail
  UNION ALL
    // you -> rated -> item -> taste -> item; the paths are spelled out later, for the listed items
    UNWIND CASE part.shape WHEN 'factors' THEN ratings END AS mine
    WITH mine.to AS rated, mine.weight AS weight WHERE weight > 0
    MATCH (part)-[fitted:FITTED]->(rated)
    WITH collect([x IN fitted.inward | weight * x]) AS vectors WHERE size(vectors) > 0
    WITH [f IN range(0, size(vectors[0]) - 1) | reduce(sum = 0.0, v IN vectors | sum + v[f])] AS taste
    MATCH (part)-[fitted:FITTED]->(item)
    WITH item, taste, fitted.outward AS outward
    RETURN item, reduce(sum = 0.0, f IN range(0, size(taste) - 1) | sum + taste[f] * outward[f]) AS amount,
           0.0 AS base, {} AS trail
  UNION ALL
    // you -> item -> user -> item -> ..., as walk.cypher has scored it
    UNWIND [walked IN request.walked WHERE walked[0] = part.id] AS walked
    MATCH (item:Item {itemId: walked[1]}) USING INDEX SEEK item:Item(itemId)
    RETURN item, walked[2] AS amount, 0.0 AS base, {} AS trail
  UNION ALL
    // no path: the same score for everyone who has a rating
    UNWIND CASE part.shape WHEN 'popularity' THEN ratings[..1] END AS any
    MATCH (part)-[fitted:FITTED]->(item)
    RETURN item, fitted.popularity AS amount, fitted.popularity AS base, {} AS trail
  }
  WITH item, sum(part.weight * amount) AS score, sum(part.weight * base) AS baseline,
       collect([part, trail]) AS evidence

  // Filter, then rank. Only a positive score is evidence; it counts to nine digits, then the id.
  WHERE CASE WHEN request.explain IS NULL THEN score > 0 ELSE item.itemId = request.explain END
  // Where it is known how many items the filter can take away, only the leaders need pass it.
  WITH [item, score, baseline, evidence] AS one ORDER BY score DESC
  WITH collect(one) AS scored
  WITH scored, CASE WHEN coalesce(request.among, request.within, request.where[0], request.utility, request.near) IS NULL
       THEN scored[request.n..][size(seen + coalesce(request.exclude, []))][1] - 1e-9 END AS least
  UNWIND [one IN scored WHERE least IS NULL OR one[1] >= least] AS one
  WITH one[0] AS item, one[1] AS score, one[2] AS baseline, one[3] AS evidence
  // <allowed> What the request rules out goes. Its `gain` is what it multiplies a score by.
  WITH * WHERE NOT item IN seen AND NOT item.itemId IN coalesce(request.exclude, [])
    AND coalesce(item.itemId IN request.among, true) AND coalesce(item.itemId IN request.within, true)
    AND all(need IN coalesce(request.where, []) WHERE coalesce(
          any(value IN [] + item[need.property] WHERE value IN need.anyOf) OR need.anyOf IS NULL
          AND coalesce(need.min, -Inf) <= item[need.property] <= coalesce(need.max, Inf), false))
  WITH *, CASE WHEN request.near IS NOT NULL THEN [spot IN [{
         latitude: toFloatOrNull(coalesce(item.latitude, item.lat, CASE WHEN item.location IS :: POINT THEN item.location.y END)),
         longitude: toFloatOrNull(coalesce(item.longitude, item.lon, item.lng, CASE WHEN item.location IS :: POINT THEN item.location.x END))
       }] WHERE abs(spot.latitude) <= 90 | point.distance(point(spot), point(request.near)) / 1e3][0] END AS distance,
       CASE WHEN request.utility IS NULL THEN 1.0 WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
            THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
  WITH *, CASE WHEN request.near IS NULL THEN 1.0 WHEN distance <= coalesce(request.radius, Inf)
               THEN 0.5 ^ (distance / coalesce(request.decay, Inf)) ELSE 0.0 END AS nearness
  WITH *, utility * nearness AS gain WHERE utility * nearness > 0 OR request.explain IS NOT NULL
  // </allowed>
  WITH [item, score, baseline, evidence, utility, nearness, distance] AS entry,
       floor(gain * score * 1e9 + 0.5) AS rounded, item.itemId AS id
  WHERE rounded > 0 OR request.explain IS NOT NULL
  WITH entry ORDER BY rounded DESC, id
  WITH collect(entry) AS ranked
  RETURN [entry IN ranked[..request.n] | entry] AS best // a bare slice would hold on to the rest
}

// If the evidence ran out, popular items fill the list.
CALL (request, model, seen, best) {
  WITH [entry IN best | entry[0]] AS listed
  WHERE size(listed) < request.n AND coalesce(request.fill, true) AND request.explain IS NULL
  CALL (model) { MATCH (model)-[ranks:RANKS]->(item) RETURN item, ranks.popularity AS popularity }
  WITH item, popularity WHERE NOT item IN listed
  // <allowed> What the request rules out goes. Its `gain` is what it multiplies a score by.
  WITH * WHERE NOT item IN seen AND NOT item.itemId IN coalesce(request.exclude, [])
    AND coalesce(item.itemId IN request.among, true) AND coalesce(item.itemId IN request.within, true)
    AND all(need IN coalesce(request.where, []) WHERE coalesce(
          any(value IN [] + item[need.property] WHERE value IN need.anyOf) OR need.anyOf IS NULL
          AND coalesce(need.min, -Inf) <= item[need.property] <= coalesce(need.max, Inf), false))
  WITH *, CASE WHEN request.near IS NOT NULL THEN [spot IN [{
         latitude: toFloatOrNull(coalesce(item.latitude, item.lat, CASE WHEN item.location IS :: POINT THEN item.location.y END)),
         longitude: toFloatOrNull(coalesce(item.longitude, item.lon, item.lng, CASE WHEN item.location IS :: POINT THEN item.location.x END))
       }] WHERE abs(spot.latitude) <= 90 | point.distance(point(spot), point(request.near)) / 1e3][0] END AS distance,
       CASE WHEN request.utility IS NULL THEN 1.0 WHEN 0 < toFloatOrNull(item[request.utility]) < Inf
            THEN toFloat(item[request.utility]) ELSE 0.0 END AS utility
  WITH *, CASE WHEN request.near IS NULL THEN 1.0 WHEN distance <= coalesce(request.radius, Inf)
               THEN 0.5 ^ (distance / coalesce(request.decay, Inf)) ELSE 0.0 END AS nearness
  WITH *, utility * nearness AS gain WHERE utility * nearness > 0 OR request.explain IS NOT NULL
  // </allowed>
  WITH [item, 0.0, 0.0, null, utility, nearness, distance] AS entry
  ORDER BY floor(gain * popularity * 1e9 + 0.5) DESC, item.itemId
  WITH collect(entry) AS ranked
  RETURN [entry IN ranked[..request.n - size(best)] | entry] AS popular
}
WITH request, model, user, ratings, best + popular AS list
UNWIND range(0, size(list) - 1) AS place
WITH request, model, user, ratings, place, list[place][0] AS item, [entry IN [list[place]] | {
       score: entry[1], baseline: entry[2], evidence: entry[3], gain: entry[4] * entry[5],
       gains: {utility: entry[4], distance: entry[5]}, distance: entry[6]}][0] AS entry

// The terms of each listed score.
CALL (request, model, user, ratings, entry, item) {
  UNWIND entry.evidence AS found
  WITH found[0] AS part, found[1] AS trail
  UNWIND coalesce(trail.paths, []) + [at IN range(0, coalesce(size(trail.links), 0) - 1) |
                                      [ratings[trail.ratings[at]], trail.links[at]]] + COLLECT {
    UNWIND CASE part.shape WHEN 'factors' THEN ratings END AS mine
    WITH mine, mine.to AS rated
    MATCH (part)-[from:FITTED]->(rated) MATCH (part)-[to:FITTED]->(item)
    WITH mine, from.inward AS inward, to.outward AS outward
    WITH mine, reduce(sum = 0.0, f IN range(0, size(inward) - 1) | sum + inward[f] * outward[f]) AS link
    WHERE abs(mine.weight * link) > 1e-14
    RETURN [mine, {kind: 'taste', weight: 1.0}, {kind: 'taste', weight: link}]
  } AS steps
  WITH part, steps, entry.gain * part.weight * steps[0].weight * steps[-1].weight AS contribution
  WITH part, steps, contribution, false AS bySize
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
RETURN item.itemId AS item, item.title AS title, entry.gain * entry.score AS score,
       entry.evidence IS NULL AS fallback, because, entry.gain * entry.baseline AS baseline, remainder,
       entry.distance AS distance, entry.gains AS gains
ORDER BY place
