// The best items of a published walk (pagerank, katz or itemrank), at the depth it was fitted with.
//
// Parameters  $model, and $user (null with a history, `from` or `to`)
// Request     n: null for all. Optional: history: [{item, rating}]   repeats: true   context: {name: text}
//             from: an item's id, for the items that a walk from it reaches
//             to: an item's id, for the users for whom it scores highest
//             edges: true, to list each item's raters, their ratings, and how old those are
// Columns     id, title, score, part, raters, ratings, ages
WITH {n: 10} AS request
WITH request{.*, history: CASE WHEN coalesce(request.from, request.to) IS NULL THEN request.history
                               ELSE [{item: coalesce(request.from, request.to)}] END} AS request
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
WITH request, model, ratings, coalesce(request.from, request.to) IS NOT NULL AS single,
     reduce(sum = 0.0, mine IN ratings | sum + mine.weight) AS total
MATCH (model)-[:HAS_PART]->(part {shape: 'walk'}) WHERE part.weight <> 0
WITH request, model, part, [mine IN ratings | mine.to] AS seen,
     [mine IN ratings WHERE mine.weight > 0 | {item: mine.to, mass:
       CASE WHEN single THEN 1.0 WHEN part.rule = 'every' THEN part.first * mine.weight
            ELSE part.first * mine.weight / total END}] AS start

CALL (request, model, part, seen, start) {
  // Widen the circle a step at a time, until it holds the raters of every item within reach.
  UNWIND reduce(circle = [], step IN range(0, part.steps) | COLLECT {
    UNWIND [first IN start | first.item] + COLLECT {
      UNWIND circle AS near MATCH (near)-[:RATED]->(theirs:Item) RETURN DISTINCT theirs
    } AS inside
    MATCH (far:User)-[:RATED]->(inside) RETURN DISTINCT far
  }) AS rater

  // Read each of their ratings once. Between co-rated items, every rater counts as 1.
  CALL (request, model, part, rater) {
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
    WITH item, rating, weight, age WHERE weight > 0
    RETURN collect([item, rating, weight, age]) AS rated, sum(weight) AS degree
  }
  WITH collect(CASE WHEN degree > 0 THEN {id: rater.userId, rated: rated, degree: degree} END) AS raters

  // Number the users and the items, and list the edges of each as [the other end, weight].
  CALL (request, part, start, raters) {
    CALL (start, raters) {
      UNWIND range(0, size(raters) - 1) AS at
      WITH at, raters[at].rated AS rated
      UNWIND rated AS edge
      RETURN edge[0] AS item, [at, edge[2], edge[1], edge[3]] AS edge, size(rated) - 1 AS others, 0.0 AS mass
    UNION ALL
      UNWIND start AS first RETURN first.item AS item, null AS edge, 0 AS others, first.mass AS mass
    }
    WITH item, collect(edge) AS edges, sum(edge[1]) AS degree, sum(others) AS others, sum(mass) AS mass
    WITH item, edges, degree, mass,
         CASE part.rule WHEN 'every' THEN 1 WHEN 'random' THEN degree ELSE others END AS ways
    RETURN collect({node: item, edges: edges, mass: mass, leave: CASE WHEN ways > 0 THEN 1.0 / ways ELSE 0.0 END,
                    gain: part.scale / (1 + degree) ^ part.popularity}) AS items
  }
  CALL (items) {
    UNWIND range(0, size(items) - 1) AS at
    UNWIND items[at].edges AS edge
    WITH edge[0] AS number, collect([at, edge[1]]) AS edges ORDER BY number
    RETURN collect(edges) AS lists
  }
  WITH items, part.rule = 'co-rated' AS corated, part.decay AS decay,
       [at IN range(0, size(raters) - 1) | {id: raters[at].id, degree: raters[at].degree, edges: lists[at]}] AS users

  // start + decay * step(start + decay * step(...)). Each hop adds up what arrives at each node.
  WITH items, users, reduce(mass = [one IN items | one.mass], step IN range(1, part.steps) | COLLECT {
    MATCH (part)<-[:HAS_PART]-() // reading from the store lets Neo4j end a walk at its time limit
    WITH [at IN range(0, size(items) - 1) | mass[at] * items[at].leave] AS leaving
    WITH leaving, [one IN users |
      CASE WHEN corated THEN reduce(sum = 0.0, edge IN one.edges | sum + leaving[edge[0]])
           ELSE reduce(sum = 0.0, edge IN one.edges | sum + leaving[edge[0]] * edge[1])
                / CASE part.rule WHEN 'random' THEN one.degree ELSE 1 END END] AS crossing
    UNWIND range(0, size(items) - 1) AS at
    RETURN items[at].mass + decay *
      CASE WHEN corated THEN reduce(sum = 0.0, edge IN items[at].edges | sum + (crossing[edge[0]] - leaving[at]))
           ELSE reduce(sum = 0.0, edge IN items[at].edges | sum + crossing[edge[0]] * edge[1]) END
  }) AS reached

  CALL (request, part, seen, items, users, reached) {
    UNWIND CASE WHEN request.to IS NULL THEN range(0, size(items) - 1) END AS at
    WITH items[at] AS one, reached[at] AS mass WHERE mass > 0
    WITH one, one.node AS item, mass WHERE coalesce(request.repeats, false) OR NOT item IN seen
    RETURN item.itemId AS id, item.title AS title, one.gain * mass AS score,
           CASE WHEN request.edges THEN one.edges END AS edges
  UNION ALL
    // These walks are reversible: the walk from the target gives every walk to it.
    UNWIND [one IN items WHERE request.to IS NOT NULL AND one.mass > 0 AND one.leave > 0] AS target
    UNWIND users AS one
    WITH target, one WHERE none(edge IN one.edges WHERE items[edge[0]].mass > 0)
    RETURN one.id AS id, null AS title, null AS edges,
           reduce(sum = 0.0, edge IN one.edges | sum + edge[1] * reached[edge[0]] * items[edge[0]].leave)
           * part.first / CASE part.rule WHEN 'every' THEN 1 ELSE one.degree END
           * target.gain / target.leave AS score
  }
  WITH {id: id, title: title, score: score, raters: [edge IN edges | users[edge[0]].id],
        ratings: [edge IN edges | edge[2]], ages: [edge IN edges | edge[3]]} AS entry
  ORDER BY floor(entry.score * 1e9 + 0.5) DESC, entry.id
  RETURN collect(entry) AS entries
}
UNWIND entries[..coalesce(request.n, size(entries))] AS entry
RETURN entry.id AS id, entry.title AS title, entry.score AS score, part.id AS part,
       entry.raters AS raters, entry.ratings AS ratings, entry.ages AS ages
