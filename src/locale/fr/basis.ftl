basis-period = { $name } : { $when }
basis-since = à partir du { $first }
basis-until = jusqu’au { $last }
basis-newest = dernière entrée vue dans { $row } : { $day }
basis-more-filters =
    { $count } { $count ->
        [one] autre filtre
       *[other] autres filtres
    }
basis-true = vrai
basis-false = faux
basis-is = { $name } vaut { $value }
basis-is-not = { $name } ne vaut pas { $value }
basis-is-within = { $name } : { $value }
basis-is-empty = { $name } est vide
basis-is-filled = { $name } a une valeur
basis-is-below = { $name } est sous { $value }
basis-is-at-most = { $name } vaut au plus { $value }
basis-is-above = { $name } dépasse { $value }
basis-is-at-least = { $name } vaut au moins { $value }
basis-is-before = { $name } précède { $value }
basis-is-no-later = { $name } est au plus tard { $value }
basis-is-after = { $name } suit { $value }
basis-is-no-earlier = { $name } est au plus tôt { $value }
basis-is-between = { $name } est entre { $value }
basis-is-not-between = { $name } n’est pas entre { $value }
basis-is-like = { $name } ressemble à { $value }
basis-is-not-like = { $name } ne ressemble pas à { $value }
basis-is-in = { $name } figure dans { $value }
basis-is-not-in = { $name } ne figure pas dans { $value }
basis-has-match = { $result } a une correspondance
basis-has-no-match = { $result } n’a pas de correspondance
basis-not = non ({ $condition })
basis-other-condition = une autre condition sur { $names }
basis-one-of = l’une des { $count } valeurs listées
basis-or-else = { $value } (à défaut { $other })
basis-where = { $value } lorsque { $condition }
basis-fixed-value = une valeur fixe
basis-calculation = un calcul sur { $names }
basis-earlier-rows = les lignes obtenues
basis-result-of = le résultat de l’étape { $step }
basis-count-rows = le nombre de lignes
basis-count = le nombre de { $value }
basis-count-distinct = le nombre de valeurs distinctes de { $value }
basis-sum = la somme de { $value }
basis-average = la moyenne de { $value }
basis-median = la médiane de { $value }
basis-least = le minimum de { $value }
basis-greatest = le maximum de { $value }
basis-time-of = l’heure de { $name }
basis-day-of = le jour de { $name }
basis-week-of = la semaine de { $name }
basis-month-of = le mois de { $name }
basis-quarter-of = le trimestre de { $name }
basis-year-of = l’année de { $name }
method-questions = comment as-tu calculé cela|comment as-tu calculé ça|comment avez-vous calculé cela
method-no-result = Il n’y a pas encore de résultat à expliquer. Posez d’abord une question.
method-unknown = Je ne peux pas traduire cette requête en étapes simples. Son SQL montre exactement ce qui a été exécuté.
method-opening = Voici comment j’ai procédé :
method-opening-titled = Voici comment j’ai obtenu « { $title } » :
method-assumption = Mon hypothèse : { $assumption }
method-table = { $rows }
method-generated = une liste générée
method-take = Prendre { $rows }.
method-match = Y relier { $rows }.
method-add = Y ajouter { $rows }, s’il y a une correspondance.
method-pair = Associer chaque ligne avec { $rows }.
method-stack = Réunir { $results }.
method-combine = Réunir { $results }, sans doublons.
method-keep = Garder les lignes où { $conditions }.
method-for-matching = { $condition } (pour la correspondance seulement)
method-group = Regrouper selon { $keys }.
method-work-out = Calculer { $figures }.
method-named = { $name } = { $value }
method-keep-groups = Garder les groupes où { $conditions }.
method-distinct = Retirer les doublons.
method-sort-down = Trier selon { $key }, en ordre décroissant.
method-sort-up = Trier selon { $key }, en ordre croissant.
method-first-of-each = Garder la première ligne pour chaque { $keys }.
method-skip = En sauter { $count } au début.
method-limit =
    Garder { $count ->
        [one] la première ligne
       *[other] les { $count } premières lignes
    }.
method-too-long = Les filtrer et les combiner, en trop d’étapes pour les citer ici. Le SQL les montre toutes.
basis-rank-down = le rang selon { $key }, en ordre décroissant
basis-rank-up = le rang selon { $key }, en ordre croissant
basis-overall = { $value } sur toutes les lignes
basis-within = { $value }, pour chaque { $keys }
basis-contains = { $name } contient { $value }
basis-lacks = { $name } ne contient pas { $value }
basis-starts-with = { $name } commence par { $value }
method-metric = Ces étapes suivent la définition convenue de l’indicateur.
basis-otherwise = { $value }, sinon { $other }
method-except = Prendre { $rows }, sans ce qui figure dans { $results }.
method-intersect = Garder ce que { $results } ont en commun.
basis-newest-data = données les plus récentes vues : { $day }
