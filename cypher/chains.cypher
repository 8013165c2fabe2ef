// The chain of users that a link of a published horting model stands for, with each step's map.
//
// Parameters  $model, $user, and $peer: an id, or a list of ids
// Columns     peer, part, steps: [[user, {weight, support, slope, offset}]], where that user's
//             rating r stands for slope * r + offset to the user before
OPTIONAL MATCH (name:GraphcfModel {name: $model}), (model:GraphcfGeneration {id: name.generation})
WITH model, model {.*, hidden: name.hidden, ignored: name.ignored} AS served
WHERE CASE WHEN model IS NOT NULL THEN true
  ELSE date('there is no model ' + coalesce(served.model, $model)) IS NULL END
MATCH (model)-[:HAS_PART]->(part {maps: true})
WITH model, part, COLLECT {
  MATCH ()-[link:SIMILAR {graphcfPart: part.id, source: $user}]->()
  USING INDEX SEEK link:SIMILAR(graphcfPart, source, weight)
  WHERE link.weight IS NOT NULL
    AND (model.updating IS NULL OR coalesce(link.only, model.id) = model.id)
  RETURN link
} AS links
UNWIND links AS whole
WITH model, part, links, whole, endNode(whole) AS peer WHERE peer.userId IN [] + $peer

// The user before the last is the one, a link nearer, through whom the chain is strongest.
WITH part, peer, reduce(chain = [whole], length IN range(whole.length - 1, 1, -1) | COLLECT {
  WITH endNode(chain[0]) AS far
  UNWIND [link IN links WHERE link.length = length] AS first
  WITH first, endNode(first) AS near, far
  MATCH (near)-[last:SIMILAR {length: 1}]->(far) WHERE last.graphcfPart = part.id
    AND (model.updating IS NULL OR coalesce(last.only, model.id) = model.id)
  RETURN [first, last] ORDER BY abs(first.weight * last.weight) DESC, near.userId LIMIT 1
}[0] + chain[1..]) AS chain
RETURN peer.userId AS peer, part.name AS part,
       [link IN chain | [endNode(link).userId, link {.weight, .support, .slope, .offset}]] AS steps
