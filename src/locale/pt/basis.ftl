basis-period = { $name }: { $when }
basis-since = a partir de { $first }
basis-until = até { $last }
basis-newest = último registro visto em { $row }: { $day }
basis-more-filters =
    mais { $count } { $count ->
        [one] filtro
       *[other] filtros
    }
basis-true = verdadeiro
basis-false = falso
basis-is = { $name } é { $value }
basis-is-not = { $name } não é { $value }
basis-is-within = { $name }: { $value }
basis-is-empty = { $name } está vazio
basis-is-filled = { $name } tem valor
basis-is-below = { $name } é menor que { $value }
basis-is-at-most = { $name } é no máximo { $value }
basis-is-above = { $name } é maior que { $value }
basis-is-at-least = { $name } é pelo menos { $value }
basis-is-before = { $name } é anterior a { $value }
basis-is-no-later = { $name } não é posterior a { $value }
basis-is-after = { $name } é posterior a { $value }
basis-is-no-earlier = { $name } não é anterior a { $value }
basis-is-between = { $name } está entre { $value }
basis-is-not-between = { $name } não está entre { $value }
basis-is-like = { $name } é como { $value }
basis-is-not-like = { $name } não é como { $value }
basis-is-in = { $name } está em { $value }
basis-is-not-in = { $name } não está em { $value }
basis-has-match = { $result } tem uma correspondência
basis-has-no-match = { $result } não tem correspondência
basis-not = não ({ $condition })
basis-other-condition = outra condição sobre { $names }
basis-one-of = um de { $count } valores indicados
basis-or-else = { $value } (ou { $other } se faltar)
basis-where = { $value } quando { $condition }
basis-fixed-value = um valor fixo
basis-calculation = um cálculo sobre { $names }
basis-earlier-rows = as linhas obtidas
basis-result-of = o resultado do passo { $step }
basis-count-rows = o número de linhas
basis-count = a contagem de { $value }
basis-count-distinct = o número de valores distintos de { $value }
basis-sum = a soma de { $value }
basis-average = a média de { $value }
basis-median = a mediana de { $value }
basis-least = o mínimo de { $value }
basis-greatest = o máximo de { $value }
basis-time-of = a hora de { $name }
basis-day-of = o dia de { $name }
basis-week-of = a semana de { $name }
basis-month-of = o mês de { $name }
basis-quarter-of = o trimestre de { $name }
basis-year-of = o ano de { $name }
method-questions = como você calculou isso|como isso foi calculado
method-no-result = Ainda não há resultado para explicar. Faça primeiro uma pergunta.
method-unknown = Não consigo explicar essa consulta em passos simples. O SQL mostra exatamente o que foi executado.
method-opening = Foi assim que calculei:
method-opening-titled = Foi assim que calculei “{ $title }”:
method-assumption = Minha premissa: { $assumption }
method-table = { $rows }
method-generated = uma lista gerada
method-take = Tomar { $rows }.
method-match = Ligar com { $rows }.
method-add = Acrescentar { $rows }, se houver correspondência.
method-pair = Combinar cada linha com { $rows }.
method-stack = Juntar { $results }.
method-combine = Juntar { $results }, sem repetições.
method-keep = Manter as linhas em que { $conditions }.
method-for-matching = { $condition } (só para a ligação)
method-group = Agrupar segundo { $keys }.
method-work-out = Calcular { $figures }.
method-named = { $name } = { $value }
method-keep-groups = Manter os grupos em que { $conditions }.
method-distinct = Remover as linhas repetidas.
method-sort-down = Ordenar segundo { $key }, do maior para o menor.
method-sort-up = Ordenar segundo { $key }, do menor para o maior.
method-first-of-each = Manter a primeira linha de cada { $keys }.
method-skip = Pular { $count } no início.
method-limit =
    Manter { $count ->
        [one] a primeira linha
       *[other] as primeiras { $count } linhas
    }.
method-too-long = Filtrar e combinar, em mais passos do que cabem aqui. O SQL mostra todos.
basis-rank-down = a posição segundo { $key }, do maior para o menor
basis-rank-up = a posição segundo { $key }, do menor para o maior
basis-overall = { $value } em todas as linhas
basis-within = { $value }, dentro de cada { $keys }
basis-contains = { $name } contém { $value }
basis-lacks = { $name } não contém { $value }
basis-starts-with = { $name } começa com { $value }
method-metric = Estes passos seguem a definição acordada da métrica.
basis-otherwise = { $value }, senão { $other }
method-except = Tomar { $rows }, sem o que consta em { $results }.
method-intersect = Manter o que { $results } têm em comum.
basis-newest-data = dados mais recentes vistos: { $day }
