//! The fixed facts of the invented shop: where it sells, and what.

pub struct Country {
    pub code: &'static str,
    pub name: &'static str,
    pub region: &'static str,
    /// Its share of new customers, relative to the others'.
    pub weight: u32,
    pub cities: [&'static str; 3],
    /// Separated by spaces, as are the family names.
    pub given_names: &'static str,
    pub family_names: &'static str,
}

pub const COUNTRIES: [Country; 8] = [
    Country {
        code: "US",
        name: "United States",
        region: "North America",
        weight: 30,
        cities: ["New York", "Chicago", "Seattle"],
        given_names: "Ava Noah Mia Liam Harper Ethan Zoë Mason Priya Diego Grace Tyler Naomi Wes",
        family_names: "Walker Reed Nguyen Patel Brooks O'Neill Carter Kim Rivera Hayes Foster Muñoz Bell",
    },
    Country {
        code: "DE",
        name: "Germany",
        region: "Europe",
        weight: 16,
        cities: ["Berlin", "München", "Köln"],
        given_names: "Jürgen Lena Felix Hannah Jörg Greta Lukas Maren Sören Anke Emre",
        family_names: "Müller Schäfer Weiß Becker Krüger Hoffmann Vogel Yılmaz Brandt Köhler",
    },
    Country {
        code: "GB",
        name: "United Kingdom",
        region: "Europe",
        weight: 14,
        cities: ["London", "Manchester", "Edinburgh"],
        given_names: "Oliver Isla Siân Harry Freya Callum Amelia Rhys Imogen Arjun",
        family_names: "Hughes Clarke MacLeod Davies Whitfield Khan Barker Doyle Pritchard Ellis",
    },
    Country {
        code: "FR",
        name: "France",
        region: "Europe",
        weight: 11,
        cities: ["Paris", "Lyon", "Orléans"],
        given_names: "Chloé François Léa Théo Inès Hugo Maëlle Rémi Camille Anaïs",
        family_names: "Lefèvre Moreau Girard Bézier Rousseau Faure Chevalier Benoît Perrin",
    },
    Country {
        code: "BR",
        name: "Brazil",
        region: "Latin America",
        weight: 10,
        cities: ["São Paulo", "Rio de Janeiro", "Brasília"],
        given_names: "João Beatriz Luís Camila André Letícia Thiago Márcia Caio",
        family_names: "Gonçalves Araújo Silva Conceição Ribeiro Simões Barbosa Melo Falcão",
    },
    Country {
        code: "CA",
        name: "Canada",
        region: "North America",
        weight: 8,
        cities: ["Toronto", "Montréal", "Vancouver"],
        given_names: "Émile Charlotte Owen Geneviève Logan Mei Nolan Audrey",
        family_names: "Tremblay Côté Campbell Gagné Singh Fraser Wong Bélanger",
    },
    Country {
        code: "ES",
        name: "Spain",
        region: "Europe",
        weight: 6,
        cities: ["Madrid", "Barcelona", "Málaga"],
        given_names: "José Lucía Álvaro Núria Iñaki Marta Raúl Sofía",
        family_names: "García Ibáñez Martín Peña Sánchez Vidal Domínguez Ortega",
    },
    Country {
        code: "JP",
        name: "Japan",
        region: "Asia",
        weight: 5,
        cities: ["Tokyo", "Osaka", "Kyoto"],
        given_names: "Haruto Yui Sōta Aoi Ren Hina Kenji Yūko",
        family_names: "Satō Suzuki Tanaka Itō Kobayashi Mori Hayashi Ueda",
    },
];

/// A name, a list price in cents, and a popularity relative to the other products'.
pub type Product = (&'static str, u32, u32);

pub struct Category {
    pub name: &'static str,
    /// The chance in a hundred that a line is refunded.
    pub refund_percent: u32,
    pub products: &'static [Product],
}

pub const CATEGORIES: [Category; 6] = [
    Category {
        name: "Coffee & Tea",
        refund_percent: 2,
        products: &[
            ("House Blend Beans", 1650, 30),
            ("Café de Olla Blend", 1890, 14),
            ("Sencha Green Tea", 1400, 13),
            ("Pour-Over Kettle", 5900, 11),
            ("Burr Grinder", 12900, 8),
            ("Espresso Machine", 34900, 3),
        ],
    },
    Category {
        name: "Kitchen",
        refund_percent: 4,
        products: &[
            ("Cast Iron Skillet", 4450, 16),
            ("Chef's Knife", 8900, 10),
            ("Crème Brûlée Set", 3200, 5),
            ("Oak Cutting Board", 3800, 12),
            ("Dutch Oven", 14500, 5),
            ("Spice Rack", 2750, 7),
        ],
    },
    Category {
        name: "Home",
        refund_percent: 5,
        products: &[
            ("Linen Duvet Cover", 11900, 6),
            ("Wool Throw", 7900, 9),
            ("Beeswax Candle", 1250, 22),
            ("Ceramic Vase", 3400, 8),
            ("Desk Lamp", 6400, 7),
        ],
    },
    Category {
        name: "Outdoors",
        refund_percent: 4,
        products: &[
            ("Insulated Bottle", 2800, 20),
            ("Daypack", 7400, 9),
            ("Camping Hammock", 5600, 6),
            ("Two-Person Tent", 21900, 3),
            ("Headlamp", 3150, 8),
        ],
    },
    Category {
        name: "Clothing",
        refund_percent: 11,
        products: &[
            ("Merino Sweater", 9500, 8),
            ("Rain Jacket", 13500, 5),
            ("Canvas Apron", 3600, 6),
            ("Hiking Socks", 1500, 17),
        ],
    },
    Category {
        name: "Stationery",
        refund_percent: 2,
        products: &[
            ("Dotted Notebook", 1350, 19),
            ("Fountain Pen", 4800, 6),
            ("Weekly Planner", 2200, 9),
            ("Letterpress Cards", 1100, 6),
        ],
    },
];

/// Products, and the first day on which they were no longer sold.
pub const DISCONTINUED: [(&str, &str); 2] =
    [("Spice Rack", "2025-09-01"), ("Letterpress Cards", "2026-05-01")];
