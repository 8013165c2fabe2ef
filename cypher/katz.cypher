// Katz(depth=3): the weighted number of three-hop walks to each item. It needs no published model.
//
// Parameters  $user
// Request     n; popularity: as in the method;
//             top and disliked: the highest rating and the highest that weighs nothing, which is a
//             quarter of the way up the scale. For counts leave both out; for events add kind: 'unary'.
// Columns     item, title, score
WITH {n: 10, popularity: 0.5, top: 5, disliked: 2} AS request
WITH request, request AS model
MATCH (user:User {userId: $user})

// you -> item
CALL (model, user) {
  MATCH (user)-[r:RATED]->(item:Item)
  WITH user AS rater, item, r
  // <weight> Of parallel ratings the latest counts, else the highest. Counts and events add up.
  WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
  WHERE NOT isNaN(value)
  WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
       max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
  WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
  WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
       CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
            WHEN latest <= model.disliked THEN 0.0
            ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
  // </weight>
  RETURN collect([item, weight]) AS edges, collect(item) AS seen
}
CALL (model, edges) {
  UNWIND [edge IN edges WHERE edge[1] > 0] AS edge
  WITH edge[0] AS item, edge[1] AS mass

  // item -> user
  CALL (model, item) {
    MATCH (rater:User)-[r:RATED]->(item)
    // <weight> Of parallel ratings the latest counts, else the highest. Counts and events add up.
    WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
    WHERE NOT isNaN(value)
    WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
         max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
    WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
    WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
         CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
              WHEN latest <= model.disliked THEN 0.0
              ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
    // </weight>
    RETURN collect([rater, weight]) AS raters
  }
  UNWIND [edge IN raters WHERE edge[1] > 0] AS edge
  WITH edge[0] AS rater, sum(mass * edge[1]) AS mass

  // user -> item
  CALL (model, rater) {
    MATCH (rater)-[r:RATED]->(item:Item)
    // <weight> Of parallel ratings the latest counts, else the highest. Counts and events add up.
    WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
    WHERE NOT isNaN(value)
    WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
         max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
    WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
    WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
         CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
              WHEN latest <= model.disliked THEN 0.0
              ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
    // </weight>
    RETURN collect([item, weight]) AS rated
  }
  UNWIND [edge IN rated WHERE edge[1] > 0] AS edge
  RETURN edge[0] AS item, sum(mass * edge[1]) AS mass
}
WITH request, model, item, mass WHERE NOT item IN seen
CALL (model, item) {
  MATCH (rater:User)-[r:RATED]->(item)
  // <weight> Of parallel ratings the latest counts, else the highest. Counts and events add up.
  WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
  WHERE NOT isNaN(value)
  WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
       max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
  WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
  WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
       CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
            WHEN latest <= model.disliked THEN 0.0
            ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
  // </weight>
  RETURN sum(weight) AS degree
}
WITH request, item.itemId AS id,
     mass / (1 + degree) ^ request.popularity AS score
// <best> The first n: by score to nine digits, then by id.
WITH request, {id: id, score: score} AS entry ORDER BY floor(score * 1e9 + 0.5) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..request.n] AS entry
// </best>
RETURN entry.id AS item, COLLECT { MATCH (item:Item {itemId: entry.id}) RETURN item.title }[0] AS title,
       entry.score AS score
