headline-titled = { $title }: { $text }
headline-cell = { $heading } { $value }
headline-aside = { $text } ({ $aside })
headline-so-far = { $period }, até agora
headline-course = { $measure } passou de { $from } para { $to }.
headline-highest =
    { $names } { $count ->
        [one] tem
       *[other] têm
    } o valor mais alto em { $measure }, com { $figure }.
headline-lowest =
    { $names } { $count ->
        [one] tem
       *[other] têm
    } o valor mais baixo em { $measure }, com { $figure }.
headline-of-those-shown = { $measure } (entre as linhas mostradas)
headline-range = { $measure } vai de { $least } a { $most }.
headline-list = { $names }.
headline-rows = { $rows }.
headline-more-rows = mais de { $rows }.
headline-of-rows-shown = sobre { $rows } na tela
headline-open-period = o último período ainda não terminou
headline-skips-periods = os períodos sem dados não entram na média
headline-no-label = (nenhum)
headline-unreliable = Não confie neste resultado. { $problems }
headline-no-rows = Não há correspondências.
headline-no-value = Os dados não têm nenhum valor para isso.
count-more-than = mais de { $count }
count-at-least = pelo menos { $count }
count-of = { $count } de { $all }
number-words = zero um dois três quatro cinco seis sete oito nove dez onze doze
change-rose = subiu { $size }
change-fell = caiu { $size }
change-stayed = não mudou
change-up = mais { $size }
change-down = menos { $size }
change-unchanged = sem alteração
change-above = { $size } acima de
change-below = { $size } abaixo de
change-level = igual a
note-limited = Estes são os primeiros { $kept } de { $all }.
note-limited-uncounted = Estes são os primeiros { $kept }; pode haver mais.
note-capped = Faltam linhas: estas são as primeiras { $kept } de { $rows }.
note-capped-uncounted = Faltam linhas: estas são as primeiras { $kept }, e nem todas foram contadas.
note-no-chart = Nenhum gráfico foi desenhado. { $why }
note-run-again = As linhas anteriores tinham expirado, por isso repeti a consulta.
note-not-saved = Esta resposta não pôde ser salva, por isso a próxima pergunta não a levará em conta.
note-scanned = Dados lidos: { $size }.
note-scanned-at-most = Dados lidos: no máximo { $size }.
note-readers-unknown = Não consegui verificar quem está nesse canal: { $why }.
clarify-database = De qual banco de dados se trata?
comment-interrupted =
    A resposta foi interrompida antes de escrever o { $kind ->
        [summary] resumo
       *[comment] comentário
    }.
comment-left-out =
    O { $kind ->
        [summary] resumo
       *[comment] comentário
    } foi omitido, porque os dados não o confirmam.
comment-failed =
    Não foi possível escrever o { $kind ->
        [summary] resumo
       *[comment] comentário
    }. { $why }
comment-unfinished =
    O { $kind ->
        [summary] resumo
       *[comment] comentário
    } está incompleto. { $why }
report-none-saved = Não há relatórios salvos.
report-saved = Relatórios salvos:
report-name-one = Indique um relatório salvo ou qualquer tema.
report-too-long = Um relatório tem no máximo { $most } seções; as demais foram omitidas.
report-section-failed = { $title }: falhou.
report-section-unreliable = { $title }: não é confiável.
step-profile = Conhecendo os dados
step-plan = Lendo a pergunta
step-look = Examinando os dados
step-run = Executando a consulta
step-repair = Corrigindo a consulta
step-chart = Desenhando o gráfico
step-comment = Lendo os resultados
headline-unnamed = valor
note-redacted = Os segredos e dados de contato em { $column } estavam ocultos para a consulta.
note-columns-left-out = As colunas de { $table } que você não pode ler foram omitidas.
note-private-columns = Omitido por privacidade: { $columns }.
note-rows-filtered = Só estão incluídas as linhas de { $table } que você pode ver.
note-values-hidden = Alguns valores de { $column } estão ocultos por privacidade.
