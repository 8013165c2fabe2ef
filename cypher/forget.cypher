// Erase a user: their node and all its relationships.
//
// Parameters  $user
// Columns     forgotten: whether there was such a user
CALL () {
  MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
  SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
  WITH user, COUNT { MATCH (user)-[r:RATED|GRAPHCF_REPLACED]->(item:Item) RETURN r } AS events
  CALL (events) { // so that `status` still counts the events since each fit
    MATCH (model:GraphcfGeneration {pattern: '(:User {userId})-[:RATED]->(:Item {itemId})'})
    SET model.events = model.events - events
  }
  DETACH DELETE user
  RETURN count(*) > 0 AS forgotten
}
RETURN forgotten
