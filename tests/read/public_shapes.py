"""Invented rows, laid out as the public files of this field are."""

import random
from datetime import UTC, datetime
from types import SimpleNamespace


def order_lines(orders: int) -> list[SimpleNamespace]:
    """Two or three items an order, and two orders a customer."""
    rng, lines = random.Random(orders), []
    for order in range(orders):
        user = order % (orders // 2)
        seconds = 1_705_300_000 + 90_000 * order
        for place, item in enumerate(rng.sample(range(5 + orders // 8), 2 + order % 2), 1):
            lines.append(
                SimpleNamespace(
                    line=len(lines) + 1,
                    user=3000 + 7 * user,
                    item=500 + 3 * item,
                    order=81_000 + order,
                    nth=1 + order // (orders // 2),
                    place=place,
                    stars=rng.choice([1, 2, 3, 3, 4, 4, 4, 5, 5, 5]),
                    quantity=rng.choice([1, 1, 1, 2, 2, 3, 5]),
                    price=f"{1.25 + item:.2f}",
                    hours=round(rng.lognormvariate(1.5, 2), 1) + 0.5,
                    flag=rng.choice([0, 1]),
                    event=rng.choice(["view", "view", "addtocart", "transaction"]),
                    seconds=seconds,
                    when=datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None),
                )
            )
    return lines


def written(header: str, row: str, lines: list[SimpleNamespace]) -> str:
    rows = [row.format(**vars(line)) for line in lines]
    return "\n".join([header, *rows] if header else rows) + "\n"


# A header, a row, and the column that each role should get.
SHAPES = {
    "Instacart's order lines": (
        "order_id,product_id,add_to_cart_order,reordered",
        "{order},{item},{place},{flag}",
        {"user": "order_id", "basket": "order_id", "item": "product_id"},
    ),
    "Instacart, joined": (
        "order_id,user_id,eval_set,order_number,order_dow,order_hour_of_day,product_id,"
        "add_to_cart_order,reordered,product_name,aisle_id",
        "{order},{user},prior,{nth},{nth},1{nth},{item},{place},{flag},Thing {item},4",
        {"user": "user_id", "item": "product_id", "basket": "order_id", "time": "order_number"}
        | {"title": "product_name"},
    ),
    "Dunnhumby": (
        "household_key,BASKET_ID,DAY,PRODUCT_ID,QUANTITY,SALES_VALUE,STORE_ID,RETAIL_DISC,"
        "TRANS_TIME,WEEK_NO",
        "{user},269848{order},{nth},{item},{quantity},{price},364,-0.6,1631,1",
        {"user": "household_key", "item": "PRODUCT_ID", "basket": "BASKET_ID", "time": "DAY"}
        | {"amount": "QUANTITY"},
    ),
    "Ta-Feng": (
        "TRANSACTION_DT,CUSTOMER_ID,AGE_GROUP,PIN_CODE,PRODUCT_SUBCLASS,PRODUCT_ID,AMOUNT,ASSET,"
        "SALES_PRICE",
        "{when:%m/%d/%Y},0{user},45-49,115,110411,4710199010{item},{quantity},24,30",
        {"user": "CUSTOMER_ID", "item": "PRODUCT_ID", "time": "TRANSACTION_DT", "amount": "AMOUNT"},
    ),
    "Steam": (
        "",
        '15160{user},"Game, part {item}",play,{hours},0',
        {"user": "column1", "item": "column2", "event": "column3", "rating": "column4"},
    ),
    "Taobao": (
        "",
        "{user},{item},9{item},pv,{seconds}",
        {"user": "column1", "item": "column2", "event": "column4", "time": "column5"},
    ),
    "H&M": (
        "t_dat,customer_id,article_id,price,sales_channel_id",
        "{when:%Y-%m-%d},00058a12d{user},0663713{item},0.0508{item},2",
        {"user": "customer_id", "item": "article_id", "time": "t_dat"},
    ),
    "RetailRocket": (
        "timestamp,visitorid,event,itemid,transactionid",
        "{seconds}117,{user},{event},{item},",
        {"user": "visitorid", "item": "itemid", "time": "timestamp", "event": "event"},
    ),
    "REES46": (
        "event_time,event_type,product_id,category_id,category_code,brand,price,user_id,"
        "user_session",
        "{when} UTC,{event},{item},2103807459595387724,,acme,{price},54131{user},72d7-{order}",
        {"user": "user_id", "item": "product_id", "time": "event_time", "event": "event_type"},
    ),
    "Shopify": (
        "Name,Email,Financial Status,Paid at,Subtotal,Discount Amount,Created at,Lineitem quantity,"
        "Lineitem name,Lineitem price,Lineitem sku,Billing Name,Refunded Amount,Vendor",
        "#{order},c{user}@example.com,paid,{when} -0400,20,0,{when} -0400,{quantity},Box {item},"
        "{price},SKU-{item},Buyer {user},0,Acme",
        {"user": "Email", "item": "Lineitem sku", "basket": "Name", "time": "Created at"}
        | {"amount": "Lineitem quantity", "title": "Lineitem name", "status": "Financial Status"},
    ),
    "Shopify with no SKUs": (
        "Name,Email,Created at,Lineitem quantity,Lineitem name,Lineitem sku",
        "#{order},c{user}@example.com,{when},{quantity},Box {item},",
        {"user": "Email", "item": "Lineitem name", "basket": "Name", "time": "Created at"}
        | {"amount": "Lineitem quantity"},
    ),
    "WooCommerce": (
        "Order Number,Order Status,Order Date,First Name (Billing),Email (Billing),"
        "Order Total Amount,SKU,Item #,Item Name,Quantity (- Refund),Item Cost",
        "{order},Completed,{when},Buyer,c{user}@example.com,30,W{item},{place},Box {item},"
        "{quantity},{price}",
        {"user": "Email (Billing)", "item": "SKU", "basket": "Order Number", "time": "Order Date"}
        | {"amount": "Quantity (- Refund)", "title": "Item Name", "status": "Order Status"},
    ),
    "Magento, whose item_id is the line's": (
        "item_id,order_id,customer_id,product_id,sku,qty_ordered,created_at",
        "{line},{order},{user},{item},M-{item},{quantity},{when}",
        {"user": "customer_id", "item": "product_id", "basket": "order_id", "time": "created_at"}
        | {"amount": "qty_ordered"},
    ),
    "Olist": (
        "order_id,customer_id,customer_unique_id,order_purchase_timestamp,order_item_id,product_id,"
        "shipping_limit_date,price",
        "e48{order},9ef{order},7c3{user},{when},{place},872{item},{when},{price}",
        {"user": "customer_unique_id", "item": "product_id", "basket": "order_id"}
        | {"time": "order_purchase_timestamp"},
    ),
    "a bakery's till": (
        "Date,Time,Transaction,Item",
        "{when:%Y-%m-%d},{when:%H:%M:%S},{order},Bun {item}",
        {"user": "Transaction", "basket": "Transaction", "item": "Item", "time": "Date"}
        | {"clock": "Time"},
    ),
    "groceries": (
        "Member_number,Date,itemDescription",
        "{user},{when:%d-%m-%Y},fruit {item}",
        {"user": "Member_number", "item": "itemDescription", "time": "Date"},
    ),
    "Amazon's reviews": (
        "rating,title,text,asin,parent_asin,user_id,timestamp,helpful_vote,verified_purchase",
        "{stars}.0,Review {line},Fine,B0{item},B1{item},AG{user},{seconds}000,0,True",
        {"user": "user_id", "item": "asin", "rating": "rating", "time": "timestamp"},
    ),
    "Yelp": (
        "review_id,user_id,business_id,stars,useful,funny,cool,text,date",
        "r{line},u{user},b{item},{stars},{flag},0,0,Fine,{when}",
        {"user": "user_id", "item": "business_id", "rating": "stars", "time": "date"},
    ),
    "Last.fm's plays": (
        "userID\tartistID\tweight",
        "{user}\t{item}\t{line}",
        {"user": "userID", "item": "artistID", "rating": "weight"},
    ),
    "sessions": (
        "session_id;user_id;item_id;eventdate",
        "{order};NA;{item};{when:%Y-%m-%d}",
        {"user": "session_id", "item": "item_id", "time": "eventdate"},
    ),
    "a line's id first": (
        "line_id,kunde,product_id",
        "{line},{user},{item}",
        {"user": "kunde", "item": "product_id", "id": "line_id"},
    ),
    "an order before the item": (
        "customer_id,auftrag_nr,artikel_nr",
        "{user},{order},{item}",
        {"user": "customer_id", "item": "artikel_nr"},
    ),
    "a date first": (
        "",
        "{when:%Y-%m-%d},{user},{item}",
        {"user": "column2", "item": "column3", "time": "column1"},
    ),
    "money and no quantity": (
        "customer,product,amount",
        "{user},{item},{price}",
        {"user": "customer", "item": "product"},
    ),
    "an item's average beside its sales": (
        "user,item,product_rating,name",
        "{user},{item},4.{item},Buyer {user}",
        {"user": "user", "item": "item"},
    ),
    "ratings beside quantities": (
        "user,item,stars,qty,type,event_id",
        "{user},{item},{stars},{quantity},{event},e{line}",
        {"user": "user", "item": "item", "rating": "stars", "amount": "qty", "event": "type"}
        | {"id": "event_id"},
    ),
    "events as items": (
        "user_id,event_id",
        "{user},{item}",
        {"user": "user_id", "item": "event_id"},
    ),
}
