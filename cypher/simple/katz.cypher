// The items that the most three-hop walks lead to from $user.
// It needs no published model. `top` and `disliked` suit ratings from 1 to 5.
WITH {popularity: 0.5, top: 5, disliked: 2} AS model
MATCH (user:User {userId: $user})
CALL (model, user) {  // you -> item
  MATCH (user)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
  WITH item, r.timestamp AS time, toFloat(r.rating) AS rating WHERE NOT isNaN(rating)
  WITH item, max([time IS NOT NULL, time, rating])[2] AS rating
  WITH item, CASE WHEN rating > model.disliked THEN (rating - model.disliked) / (model.top - model.disliked) ELSE 0 END AS weight
  RETURN collect([item, weight]) AS own, sum(weight) AS total, collect(item) AS seen
}
CALL (model, own, total, seen) {  // -> user -> item
  UNWIND own AS edge WITH edge[0] AS item, edge[1] AS mass WHERE edge[1] > 0
  CALL (model, item) {
    MATCH (rater:User)-[r:RATED]->(item) WHERE r.graphcfReplaced IS NULL
    WITH rater, r.timestamp AS time, toFloat(r.rating) AS rating WHERE NOT isNaN(rating)
    WITH rater, max([time IS NOT NULL, time, rating])[2] AS rating
    WITH rater, CASE WHEN rating > model.disliked THEN (rating - model.disliked) / (model.top - model.disliked) ELSE 0 END AS weight
    WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge WITH edge[0] AS rater, sum(mass * edge[1]) AS mass
  CALL (model, rater) {
    MATCH (rater)-[r:RATED]->(item:Item) WHERE r.graphcfReplaced IS NULL
    WITH item, r.timestamp AS time, toFloat(r.rating) AS rating WHERE NOT isNaN(rating)
    WITH item, max([time IS NOT NULL, time, rating])[2] AS rating
    WITH item, CASE WHEN rating > model.disliked THEN (rating - model.disliked) / (model.top - model.disliked) ELSE 0 END AS weight
    WHERE weight > 0 RETURN collect([item, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge WITH edge[0] AS item, sum(mass * edge[1]) AS mass
  WHERE NOT item IN seen RETURN item, mass
}
CALL (model, item) {
  MATCH (rater:User)-[r:RATED]->(item) WHERE r.graphcfReplaced IS NULL
  WITH rater, r.timestamp AS time, toFloat(r.rating) AS rating WHERE NOT isNaN(rating)
  WITH rater, max([time IS NOT NULL, time, rating])[2] AS rating
  WITH rater, CASE WHEN rating > model.disliked THEN (rating - model.disliked) / (model.top - model.disliked) ELSE 0 END AS weight
  WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
}
WITH *, item.itemId AS id, mass / (1 + degree) ^ model.popularity AS score
WITH {id: id, score: score, item: item} AS entry ORDER BY score * 8388609 - (score * 8388609 - score) DESC, id LIMIT 10
RETURN entry.id AS item, entry.item.title AS title, entry.score AS score
