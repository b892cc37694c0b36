<annotations><image name="a.jpg" width="200" height="100">
<box label="cat" xtl="10" ytl="10" xbr="40" ybr="60" group_id="1"></box>
<box label="cat" xtl="60" ytl="10" xbr="90" ybr="60" group_id="1"></box>
<box label="dog" xtl="150" ytl="10" xbr="190" ybr="50"><attribute name="is_crowd">true</attribute></box>
</image></annotations>
