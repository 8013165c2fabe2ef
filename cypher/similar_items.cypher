// The items most like an item: by its links or its factors or, if the model has neither, by the
// cosine of their raters' weights, which reads much of the graph.
//
// Parameters  $model, $item
// Request     n
// Columns     item, title, score
WITH {n: 10} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (start:Item {itemId: $item})
OPTIONAL MATCH (model)-[:HAS_PART]->(part) WHERE part.similarItems IS NOT NULL
CALL (request, model, part, start) {
  UNWIND CASE WHEN part IS NOT NULL THEN 1 END AS once
  MATCH (start)-[link:SIMILAR]-(other)
  WHERE link.graphcfPart = part.id AND (startNode(link) = start) = (part.similarItems = 'outgoing')
  RETURN other, link.weight AS score
UNION ALL
  UNWIND CASE part.similarItems WHEN 'vectors' THEN 1 END AS once
  MATCH (part)-[own:FITTED]->(start), (part)-[theirs:FITTED]->(other)
  WITH other, own.outward AS a, theirs.outward AS b
  WITH other, reduce(sum = 0.0, f IN range(0, size(a) - 1) | sum + a[f] * b[f]) AS product,
       sqrt(reduce(sum = 0.0, x IN a | sum + x * x) * reduce(sum = 0.0, x IN b | sum + x * x)) AS norms
  WHERE norms > 0 AND product >= 5e-10 * norms
  RETURN other, product / norms AS score
UNION ALL
  UNWIND CASE WHEN part IS NULL THEN start END AS item
  MATCH (rater:User)-[r:RATED]->(item)
  // <rating> Of parallel ratings the latest counts, else the highest. Counts and events add up.
  WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
  WHERE NOT isNaN(value)
  WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
       max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
  WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
  WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
       CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
            WHEN latest <= model.disliked THEN 0.0
            ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
  // </rating>
  WITH collect([rater, weight]) AS shared, sum(weight ^ 2) AS squares
  UNWIND [pair IN shared WHERE pair[1] > 0] AS pair
  WITH pair[0] AS rater, pair[1] / sqrt(squares) AS unit
  CALL (request, model, rater) {
    MATCH (rater)-[r:RATED]->(item:Item)
    // <rating> Of parallel ratings the latest counts, else the highest. Counts and events add up.
    WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
    WHERE NOT isNaN(value)
    WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
         max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
    WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
    WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
         CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
              WHEN latest <= model.disliked THEN 0.0
              ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
    // </rating>
    RETURN item, weight
  }
  WITH item, sum(unit * weight) AS product WHERE product > 0 AND item <> start
  CALL (request, model, item) {
    MATCH (rater:User)-[r:RATED]->(item)
    // <rating> Of parallel ratings the latest counts, else the highest. Counts and events add up.
    WITH rater, item, r, CASE model.kind WHEN 'unary' THEN 1.0 ELSE toFloat(r.rating) END AS value
    WHERE NOT isNaN(value)
    WITH rater, item, sum(coalesce(r.countsAs, value)) AS total, min(value) AS least,
         max([r.timestamp IS NOT NULL, r.timestamp, value])[2] AS latest
    WHERE model.top IS NOT NULL OR total > 0 OR least >= 0
    WITH rater, item, CASE WHEN model.top IS NULL THEN total ELSE latest END AS rating,
         CASE WHEN model.top IS NULL THEN log(1 + total) / log(2)
              WHEN latest <= model.disliked THEN 0.0
              ELSE (latest - model.disliked) / (model.top - model.disliked) END AS weight
    // </rating>
    RETURN sqrt(sum(weight ^ 2)) AS norm
  }
  RETURN item AS other, product / norm AS score
}
WITH request, other.itemId AS id, score
// <best> The first n: by score to nine digits, then by id.
WITH request, {id: id, score: score} AS entry ORDER BY floor(score * 1e9 + 0.5) DESC, id
WITH request, collect(entry) AS entries
UNWIND entries[..request.n] AS entry
// </best>
RETURN entry.id AS item, COLLECT { MATCH (item:Item {itemId: entry.id}) RETURN item.title }[0] AS title,
       entry.score AS score
