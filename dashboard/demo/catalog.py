"""What the made-up shop sells and writes about."""

from decimal import Decimal
from typing import NamedTuple


class Product(NamedTuple):
    name: str
    dollars: Decimal
    #: The rating that its buyers give on average.
    quality: float


_PRODUCTS = """\
Đà Lạt Arabica, 250 g|14.50|4.7
Phin filter, steel|9.00|4.6
Buôn Ma Thuột Robusta, 500 g|16.00|4.4
Hand grinder|58.00|4.5
Espresso blend, 1 kg|32.00|4.3
Gooseneck kettle|64.00|4.2
Trà sen lotus tea, 100 g|18.50|4.8
Ceramic dripper|22.00|4.4
Cold brew bottle|27.00|3.9
Paper filters, 100|5.50|4.5
Tasting box, 4 origins|29.00|4.7
Bát Tràng cup, set of 2|24.00|4.6
Brewing scale|42.00|3.6
Sơn La honey process, 250 g|17.00|4.6
Jasmine green tea, 100 g|11.00|4.2
French press, 800 ml|31.00|4.1
Decaf, 250 g|13.50|3.8
Travel mug|21.00|3.4
Oolong from Bảo Lộc, 100 g|15.00|4.5
Milk frother|19.00|3.1
Drip bags, 10|8.50|4.0
Airtight canister|18.00|4.3
Moka pot, 3 cups|34.00|4.4
Cascara, 150 g|10.00|3.9"""
PRODUCTS = {
    number: Product(name, Decimal(dollars), float(quality))
    for number, line in enumerate(_PRODUCTS.splitlines(), start=101)
    for name, dollars, quality in [line.split("|")]
}
TERMS = {1: "Brewing", 2: "Recipes", 3: "Origins", 4: "Gear", 5: "Tea", 6: "Beginners"}
POSTS = {
    1: ("How to brew with a phin", "1,6"),
    2: ("Egg coffee at home", "2"),
    3: ("Arabica or Robusta", "3,6"),
    4: ("Grind sizes in pictures", "1,4"),
    5: ("Cold brew in three steps", "1,2,6"),
    6: ("A harvest in the highlands", "3"),
    7: ("Choosing a first grinder", "4,6"),
    8: ("How lotus tea is scented", "3,5"),
    9: ("Coconut coffee", "2"),
}
