// Remove a user's rating of an item: every relationship between the two. The nodes stay.
//
// Parameters  $user, $item
// Columns     removed: how many relationships there were
MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
MATCH (item:Item {itemId: $item}) USING INDEX SEEK item:Item(itemId)
MATCH (user)-[r:RATED]->(item)
DELETE r
RETURN count(*) AS removed
