// The items that the most three-hop walks lead to from $user.
// It needs no published model. `top` and `disliked` suit ratings from 1 to 5.
WITH {popularity: 0.5, top: 5, disliked: 2} AS model
MATCH (user:User {userId: $user})
CALL (model, user) {  // you -> item
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH item, toFloat(r.rating) AS rating, r.timestamp AS time WHERE NOT isNaN(rating)
  WITH item, max([time IS NOT NULL, time, rating]) AS latest
  WITH item, (latest[2] - model.disliked) / (model.top - model.disliked) AS weight
  RETURN collect([item, weight]) AS own, collect(item) AS seen
}
CALL (model, own, seen) {
  UNWIND [edge IN own WHERE edge[1] > 0] AS edge
  WITH edge[0] AS item, edge[1] AS mass
  CALL (model, item) {  // item -> user
    MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH rater, toFloat(r.rating) AS rating, r.timestamp AS time WHERE NOT isNaN(rating)
    WITH rater, max([time IS NOT NULL, time, rating]) AS latest
    WITH rater, (latest[2] - model.disliked) / (model.top - model.disliked) AS weight
    WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge
  WITH edge[0] AS rater, sum(mass * edge[1]) AS mass
  CALL (model, rater) {  // user -> item
    MATCH (rater)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    WITH item, toFloat(r.rating) AS rating, r.timestamp AS time WHERE NOT isNaN(rating)
    WITH item, max([time IS NOT NULL, time, rating]) AS latest
    WITH item, (latest[2] - model.disliked) / (model.top - model.disliked) AS weight
    WHERE weight > 0 RETURN collect([item, weight]) AS edges, sum(weight) AS degree
  }
  UNWIND edges AS edge
  WITH edge[0] AS item, sum(mass * edge[1]) AS mass
  WHERE NOT item IN seen RETURN item, mass
}
CALL (model, item) {  // Popular items are held back.
  MATCH (rater:User)-[r:RATED|GRAPHCF_EVENT]->(item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  WITH rater, toFloat(r.rating) AS rating, r.timestamp AS time WHERE NOT isNaN(rating)
  WITH rater, max([time IS NOT NULL, time, rating]) AS latest
  WITH rater, (latest[2] - model.disliked) / (model.top - model.disliked) AS weight
  WHERE weight > 0 RETURN collect([rater, weight]) AS edges, sum(weight) AS degree
}
WITH *, mass / (1 + degree) ^ model.popularity AS score
RETURN item.itemId AS item, item.title AS title, score
ORDER BY score * 8388609 - (score * 8388609 - score) DESC, item LIMIT 10
