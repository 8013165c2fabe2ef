// Remove a user's rating of an item: every relationship between the two. The nodes stay.
//
// Parameters  $user, $item
// Columns     removed: how many relationships there were
MATCH (user:User {userId: $user})-[r:RATED]->(item:Item {itemId: $item})
DELETE r
RETURN count(*) AS removed
