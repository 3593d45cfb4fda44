basis-period = { $name }: { $when }
basis-since = desde el { $first }
basis-until = hasta el { $last }
basis-newest = último registro visto en { $row }: { $day }
basis-more-filters =
    { $count } { $count ->
        [one] filtro
       *[other] filtros
    } más
basis-true = verdadero
basis-false = falso
basis-is = { $name } es { $value }
basis-is-not = { $name } no es { $value }
basis-is-within = { $name }: { $value }
basis-is-empty = { $name } está vacío
basis-is-filled = { $name } tiene valor
basis-is-below = { $name } es menor que { $value }
basis-is-at-most = { $name } es como máximo { $value }
basis-is-above = { $name } es mayor que { $value }
basis-is-at-least = { $name } es al menos { $value }
basis-is-before = { $name } es anterior a { $value }
basis-is-no-later = { $name } no es posterior a { $value }
basis-is-after = { $name } es posterior a { $value }
basis-is-no-earlier = { $name } no es anterior a { $value }
basis-is-between = { $name } está entre { $value }
basis-is-not-between = { $name } no está entre { $value }
basis-is-like = { $name } es como { $value }
basis-is-not-like = { $name } no es como { $value }
basis-is-in = { $name } está en { $value }
basis-is-not-in = { $name } no está en { $value }
basis-has-match = { $result } tiene una coincidencia
basis-has-no-match = { $result } no tiene coincidencias
basis-not = no ({ $condition })
basis-other-condition = otra condición sobre { $names }
basis-one-of = uno de { $count } valores indicados
basis-or-else = { $value } (o { $other } si falta)
basis-where = { $value } cuando { $condition }
basis-fixed-value = un valor fijo
basis-calculation = un cálculo sobre { $names }
basis-earlier-rows = las filas obtenidas
basis-result-of = el resultado del paso { $step }
basis-count-rows = el número de filas
basis-count = el recuento de { $value }
basis-count-distinct = el número de valores distintos de { $value }
basis-sum = la suma de { $value }
basis-average = el promedio de { $value }
basis-median = la mediana de { $value }
basis-least = el mínimo de { $value }
basis-greatest = el máximo de { $value }
basis-time-of = la hora de { $name }
basis-day-of = el día de { $name }
basis-week-of = la semana de { $name }
basis-month-of = el mes de { $name }
basis-quarter-of = el trimestre de { $name }
basis-year-of = el año de { $name }
method-questions = cómo lo calculaste|cómo calculaste eso|cómo lo has calculado
method-no-result = Aún no hay ningún resultado que explicar. Haz primero una pregunta.
method-unknown = No puedo explicar esa consulta en pasos sencillos. Su SQL muestra exactamente lo que se ejecutó.
method-opening = Así lo calculé:
method-opening-titled = Así calculé «{ $title }»:
method-assumption = Mi supuesto: { $assumption }
method-table = { $rows }
method-generated = una lista generada
method-take = Tomar { $rows }.
method-match = Enlazar con { $rows }.
method-add = Añadir { $rows }, si hay coincidencia.
method-pair = Combinar cada fila con { $rows }.
method-stack = Juntar { $results }.
method-combine = Juntar { $results }, sin repeticiones.
method-keep = Conservar las filas en que { $conditions }.
method-for-matching = { $condition } (solo para enlazar)
method-group = Agrupar según { $keys }.
method-work-out = Calcular { $figures }.
method-named = { $name } = { $value }
method-keep-groups = Conservar los grupos en que { $conditions }.
method-distinct = Quitar las filas repetidas.
method-sort-down = Ordenar según { $key }, de mayor a menor.
method-sort-up = Ordenar según { $key }, de menor a mayor.
method-first-of-each = Conservar la primera fila de cada { $keys }.
method-skip = Saltar { $count } al principio.
method-limit =
    Conservar { $count ->
        [one] la primera fila
       *[other] las primeras { $count } filas
    }.
method-too-long = Filtrarlos y combinarlos, en más pasos de los que caben aquí. El SQL los muestra todos.
basis-rank-down = el puesto según { $key }, de mayor a menor
basis-rank-up = el puesto según { $key }, de menor a mayor
basis-overall = { $value } en todas las filas
basis-within = { $value }, dentro de cada { $keys }
basis-contains = { $name } contiene { $value }
basis-lacks = { $name } no contiene { $value }
basis-starts-with = { $name } empieza por { $value }
method-metric = Estos pasos siguen la definición acordada de la métrica.
basis-otherwise = { $value }, y si no { $other }
method-except = Tomar { $rows }, sin lo que figura en { $results }.
method-intersect = Conservar lo que { $results } tienen en común.
basis-newest-data = datos más recientes vistos: { $day }
